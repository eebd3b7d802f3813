<View>
  <Style>
    .politeness { display: flex; flex-wrap: wrap; gap: 0.5em 1em; align-items: center; }
    .politeness input { width: 6em; }
    .politeness sup { display: none; }
    .dissent-badge { display: flex; flex-wrap: wrap; gap: 0 0.5em; align-items: baseline; margin-top: 1.5em; pointer-events: none; }
    .dissent-badge input { width: 5em; padding: 0; border: none; background: none; color: inherit; font-weight: 600; }
    .dissent-badge sup, .dissent-badge:not(:has(input:disabled:not([value=""]))) { display: none; }
    .dissent-why { max-width: 40em; margin-top: 1em; }
  </Style>
  <Text name="text" value="$text"/>
  <Header value="How polite is this text?"/>
  <View className="politeness">
    <Number name="politeness" toName="text" min="1" max="25" step="1" required="true" requiredMessage="Please enter a number from 1 to 25." hotkey="f18"/>
    <Header value="1 is very impolite, 13 is neutral, 25 is very polite" style="font-size: 14px; font-weight: normal"/>
  </View>
  <View className="dissent-badge">
    <Header value="Predicted share of annotators who will differ from the majority:" style="font-size: 14px; font-weight: normal"/>
    <Number name="dissent_disagreement" toName="text" min="0" max="1" step="0.01" hotkey="f19"/>
  </View>
  <View className="dissent-why">
    <Header value="Why did you answer this way? (optional)" style="font-size: 14px; font-weight: normal"/>
    <TextArea name="dissent_why" toName="text" placeholder="A few words are enough" maxSubmissions="1" editable="true"/>
  </View>
</View>
