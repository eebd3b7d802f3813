<View>
  <Header value="About you"/>
  <Text name="about" value="$about"/>
  <Header value="May your answers be stored and used in this way?" size="5"/>
  <Choices name="consent" toName="about" choice="single-radio" required="true" showInline="true" requiredMessage="Please choose Yes or No first.">
    <Choice value="Yes" alias="yes"/>
    <Choice value="No, and erase anything I gave before" alias="no"/>
  </Choices>
  <View visibleWhen="choice-selected" whenTagName="consent" whenChoiceValue="Yes,yes">
    <Header value="Every question is optional." size="5" style="font-weight: normal"/>
    <Header value="Age" size="5"/>
    <Choices name="age" toName="about" choice="single-radio" showInline="true">
      <Choice value="18-29"/>
      <Choice value="30-39"/>
      <Choice value="40-49"/>
      <Choice value="50-59"/>
      <Choice value="60+"/>
      <Choice value="Prefer not to say"/>
    </Choices>
    <Header value="Gender" size="5"/>
    <Choices name="gender" toName="about" choice="single-radio" showInline="true">
      <Choice value="Woman"/>
      <Choice value="Man"/>
      <Choice value="Transgender"/>
      <Choice value="Non-binary"/>
      <Choice value="Other"/>
      <Choice value="Prefer not to say"/>
    </Choices>
    <Header value="Race or ethnicity" size="5"/>
    <Choices name="race" toName="about" choice="single-radio" showInline="true">
      <Choice value="American Indian or Alaska Native"/>
      <Choice value="Asian"/>
      <Choice value="Black or African American"/>
      <Choice value="Hispanic"/>
      <Choice value="Native Hawaiian or other Pacific Islander"/>
      <Choice value="White"/>
      <Choice value="Other"/>
      <Choice value="Prefer not to say"/>
    </Choices>
    <Header value="Political leaning" size="5"/>
    <Choices name="politics" toName="about" choice="single-radio" showInline="true">
      <Choice value="Liberal"/>
      <Choice value="Moderate"/>
      <Choice value="Conservative"/>
      <Choice value="Other"/>
      <Choice value="Prefer not to say"/>
    </Choices>
  </View>
</View>
