<View>
  <Style>
    .dissent-badge { display: flex; flex-wrap: wrap; gap: 0 0.5em; align-items: baseline; margin-top: 1.5em; pointer-events: none; }
    .dissent-badge input { width: 5em; padding: 0; border: none; background: none; color: inherit; font-weight: 600; }
    .dissent-badge sup, .dissent-badge:not(:has(input:disabled:not([value=""]))) { display: none; }
    .dissent-why { max-width: 40em; margin-top: 1em; }
  </Style>
  <Image name="image" value="$image" maxWidth="40em" zoom="true"/>
  <Header value="What does the image show?"/>
  <Choices name="label" toName="image" choice="single-radio" showInline="true" required="true">
    <Choice value="Circle"/>
    <Choice value="Square"/>
    <Choice value="Triangle"/>
  </Choices>
  <View className="dissent-badge">
    <Header value="Predicted share of annotators who will differ from the majority:" style="font-size: 14px; font-weight: normal"/>
    <Number name="dissent_disagreement" toName="image" min="0" max="1" step="0.01" hotkey="f19"/>
  </View>
  <View className="dissent-why">
    <Header value="Why did you answer this way? (optional)" style="font-size: 14px; font-weight: normal"/>
    <TextArea name="dissent_why" toName="image" placeholder="A few words are enough" maxSubmissions="1" editable="true"/>
  </View>
</View>
