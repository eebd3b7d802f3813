<View>
  <Style>
    .dissent-badge { display: flex; flex-wrap: wrap; gap: 0 0.5em; align-items: baseline; margin-top: 1.5em; pointer-events: none; }
    .dissent-badge input { width: 5em; padding: 0; border: none; background: none; color: inherit; font-weight: 600; }
    .dissent-badge sup, .dissent-badge:not(:has(input:disabled:not([value=""]))) { display: none; }
    .dissent-why { max-width: 40em; margin-top: 1em; }
  </Style>
  <Text name="text" value="$text"/>
  <Header value="How polite is this text?"/>
  <Header value="1 is very impolite, 13 is neutral, 25 is very polite" style="font-size: 14px; font-weight: normal"/>
  <Choices name="politeness" toName="text" choice="single-radio" showInline="true" required="true">
    <Choice value="1" hotkey="1"/>
    <Choice value="2" hotkey="2"/>
    <Choice value="3" hotkey="3"/>
    <Choice value="4" hotkey="4"/>
    <Choice value="5" hotkey="5"/>
    <Choice value="6" hotkey="6"/>
    <Choice value="7" hotkey="7"/>
    <Choice value="8" hotkey="8"/>
    <Choice value="9" hotkey="9"/>
    <Choice value="10" hotkey="0"/>
    <Choice value="11" hotkey="q"/>
    <Choice value="12" hotkey="w"/>
    <Choice value="13" hotkey="e"/>
    <Choice value="14" hotkey="r"/>
    <Choice value="15" hotkey="t"/>
    <Choice value="16" hotkey="y"/>
    <Choice value="17" hotkey="u"/>
    <Choice value="18" hotkey="i"/>
    <Choice value="19" hotkey="o"/>
    <Choice value="20" hotkey="p"/>
    <Choice value="21" hotkey="a"/>
    <Choice value="22" hotkey="s"/>
    <Choice value="23" hotkey="d"/>
    <Choice value="24" hotkey="f"/>
    <Choice value="25" hotkey="g"/>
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
