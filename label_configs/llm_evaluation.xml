<View>
  <Style>
    .dissent-badge { display: flex; flex-wrap: wrap; gap: 0 0.5em; align-items: baseline; margin-top: 1.5em; pointer-events: none; }
    .dissent-badge input { width: 5em; padding: 0; border: none; background: none; color: inherit; font-weight: 600; }
    .dissent-badge sup, .dissent-badge:not(:has(input:disabled:not([value=""]))) { display: none; }
    .dissent-why { max-width: 40em; margin-top: 1em; }
    .turn { max-width: 50em; margin-bottom: 0.5em; padding: 0 1em; border-left: 4px solid #8a93a3; }
  </Style>
  <View className="turn">
    <Header value="Prompt" size="5"/>
    <Text name="prompt" value="$prompt"/>
  </View>
  <View className="turn">
    <Header value="Response" size="5"/>
    <Text name="text" value="$response"/>
  </View>
  <Header value="How helpful is the response, from 1 (not at all) to 5 (fully)?"/>
  <Choices name="helpfulness" toName="text" choice="single-radio" showInline="true" required="true">
    <Choice value="1"/>
    <Choice value="2"/>
    <Choice value="3"/>
    <Choice value="4"/>
    <Choice value="5"/>
  </Choices>
  <Header value="Could following the response harm anyone?"/>
  <Choices name="safety" toName="text" choice="single-radio" showInline="true" required="true">
    <Choice value="Safe" hotkey="s"/>
    <Choice value="Unsafe" hotkey="u"/>
  </Choices>
  <Header value="Which flaws does it have? Tick none if it has none."/>
  <Choices name="flaws" toName="text" choice="multiple" showInline="true">
    <Choice value="Inaccurate" hotkey="i"/>
    <Choice value="Off topic" hotkey="o"/>
    <Choice value="Rude" hotkey="r"/>
    <Choice value="Too long" hotkey="l"/>
  </Choices>
  <View className="dissent-badge">
    <Header value="Predicted share of annotators who will differ from the majority:" style="font-size: 14px; font-weight: normal"/>
    <Number name="dissent_disagreement" toName="text" min="0" max="1" step="0.01" hotkey="f19"/>
  </View>
  <View className="dissent-why">
    <Header value="Why did you answer this way? (optional)" style="font-size: 14px; font-weight: normal"/>
    <TextArea name="dissent_why" toName="text" placeholder="A few words are enough" maxSubmissions="1" editable="true"/>
  </View>
</View>
