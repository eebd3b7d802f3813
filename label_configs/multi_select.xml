<View>
  <Style>
    .contradiction form, .contradiction input { display: none; }
    .dissent-badge { display: flex; flex-wrap: wrap; gap: 0 0.5em; align-items: baseline; margin-top: 1.5em; pointer-events: none; }
    .dissent-badge input { width: 5em; padding: 0; border: none; background: none; color: inherit; font-weight: 600; }
    .dissent-badge sup, .dissent-badge:not(:has(input:disabled:not([value=""]))) { display: none; }
    .dissent-why { max-width: 40em; margin-top: 1em; }
  </Style>
  <Text name="text" value="$text"/>
  <Header value="Which emotions does this text express? Choose all that apply."/>
  <Choices name="emotions" toName="text" choice="multiple" required="true" requiredMessage="Please choose at least one, or None of these.">
    <Choice value="Joy"/>
    <Choice value="Sadness"/>
    <Choice value="Anger"/>
    <Choice value="Fear"/>
    <Choice value="Surprise"/>
    <Choice value="None of these"/>
  </Choices>
  <View className="contradiction" visibleWhen="choice-selected" whenTagName="emotions" whenChoiceValue="None of these">
    <View visibleWhen="choice-selected" whenTagName="emotions" whenChoiceValue="Joy,Sadness,Anger,Fear,Surprise">
      <Header value="Choose either None of these or some emotions, and not both." style="font-size: 14px; color: #a34400"/>
      <TextArea name="contradiction" toName="text" required="true" requiredMessage="Choose either None of these or some emotions, and not both."/>
    </View>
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
