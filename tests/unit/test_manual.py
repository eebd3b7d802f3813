"""The manual against the product, and the users' scenarios against the tests."""

import re

import typer

from dissent.cli.main import app
from dissent.settings import Settings
from tests.support.programs import ROOT

PAGES = {path: path.read_text() for path in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))}
SCENARIOS = {
    "A flagged task already has one": "a_doubtful_task_goes_to_new_people_until_it_is_contested",
    "A submits twice": "a_task_that_one_person_answered_twice_can_still_finish",
    "Skipped, draft": "what_is_not_a_vote_is_counted_by_cause",
    "A prediction exists": "the_live_loop",
    '"Retrieve predictions"': "of_a_huge_request_the_rest_is_left_to_the_sync",
    "First `/setup`": "new_tasks_are_scored_on_request_and_a_retry_adds_no_duplicates",
    "Every webhook action": "any_action_wakes_the_sync webhooks_are_lost_repeated_and_reordered",
    "Run twice": "connecting_again_leaves_one_of_everything",
    "Projects of 0": "every_task_arrives_whatever_the_last_page_holds",
    "Personal token": "a_personal_token_works_and_each_mistake_gets_one_message",
    "Every vote is the same": "one_label_throughout_leaves_only_observed_agreement",
    "Tasks with 2, 3 and 5": "fleiss_takes_tasks_of_different_sizes",
    "5,000 distinct": "thousands_of_distinct_values_take_little_memory",
    "One dissent": "one_dissent_is_not_clamped_and_is_explained_beside_ac1",
    "Ordinal labels that are words": "words_are_ordered_by_the_label_config",
    "Annotators who share no task": "annotators_who_share_no_task_have_no_overlap",
    "Sparse raters": "a_constant_offset_between_sparse_raters_separates_the_iccs",
    "A declared label": "a_declared_label_that_nobody_used_stays_in_the_soft_labels",
    "A label spelled": "a_missing_word_is_a_label_unless_the_scale_lacks_it",
    "A file repeats": "of_repeats_the_latest_counts_or_else_the_last",
    "The project has its own": "disconnect_restores_everything_even_after_an_interruption the_teams_own_model_stays_in_charge",
    "Nothing changed": "predictions_follow_the_model_and_an_idle_sync_writes_nothing",
    "20 training jobs": "twenty_trainings_in_a_row_survive_a_killed_worker_and_redis",
}


def test_every_scenario_has_its_tests(shared):
    table = (shared / "reference/user-scenarios.md").read_text()
    rows = re.findall(r"^\| [^|]+ \| ([^|]+) \|", table, re.MULTILINE)[1:]
    sources = "".join(path.read_text() for path in (ROOT / "tests").rglob("test_*.py"))
    assert len(rows) == len(SCENARIOS)
    for row, (opening, tests) in zip(rows, SCENARIOS.items(), strict=True):
        assert row.startswith(opening)
        assert [name for name in tests.split() if f"def test_{name}(" not in sources] == []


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
