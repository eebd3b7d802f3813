"""The manual against the product."""

import re

import typer

from dissent.cli.main import app
from dissent.settings import Settings
from tests.support.programs import ROOT

PAGES = {path: path.read_text() for path in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))}


def test_every_command_and_setting_is_in_the_manual():
    manual, commands = "".join(PAGES.values()), typer.main.get_command(app).commands
    assert [name for name in commands if f"dissent {name}" not in manual] == []
    names = [f.validation_alias or f"DISSENT_{n.upper()}" for n, f in Settings.model_fields.items()]
    assert [name for name in names if f"`{name}`" not in PAGES[ROOT / "docs/settings.md"]] == []


def test_every_link_leads_somewhere():
    for page, text in PAGES.items():
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = (page.parent / path).resolve() if path else page
            assert target.exists(), (page.name, path)
            titles = re.findall(r"^#+ (.*)", PAGES.get(target, ""), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
            assert anchor in ("", *anchors), (page.name, path, anchor)
