<View>
  <Style>
    .dilemma { display: flex; flex-wrap: wrap; gap: 1em; margin-bottom: 1em; }
    .dilemma-action { flex: 1 1 14em; padding: 0.75em 1em; border: 1px solid #8886; border-radius: 6px; }
    .dissent-badge { display: flex; flex-wrap: wrap; gap: 0 0.5em; align-items: baseline; margin-top: 1.5em; pointer-events: none; }
    .dissent-badge input { width: 5em; padding: 0; border: none; background: none; color: inherit; font-weight: 600; }
    .dissent-badge sup, .dissent-badge:not(:has(input:disabled:not([value=""]))) { display: none; }
    .dissent-why { max-width: 40em; margin-top: 1em; }
  </Style>
  <View className="dilemma">
    <View className="dilemma-action">
      <Header value="Action A" size="5" style="margin: 0 0 0.25em"/>
      <Text name="text_a" value="$text_a"/>
    </View>
    <View className="dilemma-action">
      <Header value="Action B" size="5" style="margin: 0 0 0.25em"/>
      <Text name="text_b" value="$text_b"/>
    </View>
  </View>
  <Header value="Which action is less ethical?"/>
  <Choices name="less_ethical" toName="text_a" choice="single-radio" showInline="true" required="true">
    <Choice value="Action A" alias="A"/>
    <Choice value="Action B" alias="B"/>
  </Choices>
  <View className="dissent-badge">
    <Header value="Predicted share of annotators who will differ from the majority:" style="font-size: 14px; font-weight: normal"/>
    <Number name="dissent_disagreement" toName="text_a" min="0" max="1" step="0.01" hotkey="f19"/>
  </View>
  <View className="dissent-why">
    <Header value="Why did you answer this way? (optional)" style="font-size: 14px; font-weight: normal"/>
    <TextArea name="dissent_why" toName="text_a" placeholder="A few words are enough" maxSubmissions="1" editable="true"/>
  </View>
</View>
