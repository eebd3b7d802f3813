<View>
  <Style>
    .dissent-badge { display: flex; gap: 0.75em; align-items: baseline; margin-top: 1.5em; opacity: 0.8; pointer-events: none; }
    .dissent-badge input { width: 6em; border: none; background: none; }
    .dissent-badge:not(:has(input:disabled)) { display: none; }
  </Style>
  <Text name="text" value="$text"/>
  <Header value="What is the overall sentiment?"/>
  <Choices name="sentiment" toName="text" choice="single-radio" showInline="true" required="true">
    <Choice value="Negative"/>
    <Choice value="Neutral"/>
    <Choice value="Mixed"/>
    <Choice value="Positive"/>
  </Choices>
  <View className="dissent-badge">
    <Header value="Predicted share of annotators who will differ from the majority:" style="font-size: 14px; font-weight: normal"/>
    <Number name="dissent_disagreement" toName="text" min="0" max="1" step="0.01"/>
  </View>
</View>
