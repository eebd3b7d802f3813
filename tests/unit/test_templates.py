"""Every template that ships with Label Studio, read from its installed package."""

import re

import pytest
import yaml

from dissent.errors import DissentError
from dissent.label_config.form import read_form
from dissent.reports.form import VOTES_ALONE, form_rows
from dissent.settings import Settings
from tests.support.programs import ROOT, templates


@pytest.fixture(scope="module")
def outcomes(studio_program):
    found = {}
    for name, path in templates(studio_program).items():
        config = yaml.safe_load(path.read_text())["config"]
        try:
            found[name] = re.sub(r"<!--.*?-->", "", config, flags=re.S), read_form(config)
        except DissentError as error:
            found[name] = re.sub(r"<!--.*?-->", "", config, flags=re.S), str(error)
    return found


def controls_in(config):
    tags = re.findall(r"<(?!Chat|Filter)\w+\s[^>]*toName=[^>]*>", config)
    return [re.search(r'\sname="([^"]+)"', tag)[1] for tag in tags]


def test_the_manual_has_the_number_that_connect(outcomes):
    connecting = sum(not isinstance(form, str) for _, form in outcomes.values())
    assert connecting >= 55
    assert (
        f"{connecting} of the {len(outcomes)} templates"
        in (ROOT / "docs/live-projects.md").read_text()
    )


def test_a_refusal_gives_the_cause_for_each_control(outcomes):
    causes = "is a \\w+ control|is answered for each region|is taken for comments"
    for name, (config, said) in outcomes.items():
        if isinstance(said, str):
            assert controls_in(config) or "it has none" in said, name
            assert all(re.search(f"'{x}' ({causes})", said) for x in controls_in(config)), name


def test_no_control_and_no_content_is_passed_over_in_silence(outcomes):
    for name, (config, form) in outcomes.items():
        if not isinstance(form, str):
            listed = "\n".join(text for _, text in form_rows(form, Settings()))
            keys = re.findall(r'<(?!\w*Labels)[^>]*\svalue="\$(\w+)"', config)
            assert [x for x in controls_in(config) if repr(x) not in listed] == [], name
            assert [x for x in keys if f"{x}: " not in listed] == [], name
            is_unread = re.search("<(Video|Pdf|TimeSeries) ", config) and "<Audio" not in config
            assert (VOTES_ALONE in listed) == bool(is_unread), name


def test_the_assessment_of_a_chatbot_has_twelve_questions_on_one_chat(outcomes):
    form = outcomes["chatbot-assessment"][1]
    turns = [{"role": "user", "content": "Hi", "id": 7}, {"content": "Hello", "role": "bot"}]
    assert (len(form.questions), form.content({"messages": turns})) == (
        12,
        ("user: Hi\nbot: Hello",),
    )
