<View>
  <Style>
    .dissent-badge { display: flex; flex-wrap: wrap; gap: 0 0.5em; align-items: baseline; margin-top: 1.5em; pointer-events: none; }
    .dissent-badge input { width: 5em; padding: 0; border: none; background: none; color: inherit; font-weight: 600; }
    .dissent-badge sup, .dissent-badge:not(:has(input:disabled:not([value=""]))) { display: none; }
    .dissent-why { max-width: 40em; margin-top: 1em; }
  </Style>
  <Header value="Mark every name. If there is none, just submit."/>
  <Labels name="entities" toName="text">
    <Label value="Person" background="#0072b2"/>
    <Label value="Organisation" background="#d55e00"/>
    <Label value="Place" background="#009e73"/>
  </Labels>
  <Text name="text" value="$text" granularity="word"/>
  <View className="dissent-badge">
    <Header value="Predicted distance between two people's answers, from 0 to 1:" style="font-size: 14px; font-weight: normal"/>
    <Number name="dissent_disagreement" toName="text" min="0" max="1" step="0.01" hotkey="f19"/>
  </View>
  <View className="dissent-why">
    <Header value="Why did you answer this way? (optional)" style="font-size: 14px; font-weight: normal"/>
    <TextArea name="dissent_why" toName="text" placeholder="A few words are enough" maxSubmissions="1" editable="true"/>
  </View>
</View>
