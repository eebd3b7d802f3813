"""Replays, plans and the audit sample, on simulated votes."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from dissent.choices import Goal
from dissent.coefficients.measures import ALPHA, Measures
from dissent.domain.votes import Votes
from dissent.errors import DissentError
from dissent.files.dataset import DataSet
from dissent.planning.audit import Audit, is_biased, is_complete, plan_audit
from dissent.progress import silent
from dissent.replay.budgets import Outset, of_file, plan_budget
from dissent.replay.recorded import Replay, ReplayOptions
from dissent.replay.worlds import Modelled
from dissent.reports import agreement
from dissent.reports.replay import summarise
from dissent.reports.source import Source
from dissent.reports.views.advice import next_steps
from dissent.training import fast
from dissent.training.cards import Adaptive
from dissent.vote_model.project_model import ProjectModel, from_votes_alone
from tests.support.programs import run_here as run
from tests.support.simulated import GivenEmbeddings, corpus_of, simulate, two_camps
from tests.support.teams import Team


@pytest.fixture(scope="module")
def crowd():
    votes, embeddings, _ = simulate(tasks=2100, leniency=np.linspace(-1, 1, 8))
    return corpus_of(votes), GivenEmbeddings(embeddings), np.arange(2100) >= 600


@pytest.fixture(scope="module")
def stage(crowd):
    corpus, embedder, test = crowd
    return Replay({"label": corpus}, test, {}, embedder)


@pytest.fixture(scope="module")
def unaudited(stage):
    return stage.run(ReplayOptions(goal=Goal.LABEL))


@pytest.mark.parametrize("goal", [Goal.LABEL, Goal.SHARES])
def test_it_beats_a_fixed_overlap_at_equal_spend(stage, goal):
    found = summarise(stage.run(ReplayOptions(2, goal)), 3)
    assert found.bought_votes == 3000
    ours, fixed = (
        each.share_error.value if goal is Goal.SHARES else 1 - each.majority_found.value
        for each in (found.dissent, found.fixed)
    )
    assert ours < 0.6 * fixed
    assert found.fixed_votes_needed > 4000


def test_settled_tasks_match_the_full_panel_as_often_as_promised(stage, unaudited):
    for outcome in (unaudited, stage.run(ReplayOptions(goal=Goal.LABEL, confidence=0.8))):
        found = summarise(outcome, 3)
        assert found.settled_early > 750
        assert found.settled_match.value >= found.confidence


@pytest.mark.parametrize("how", [{}, {"picks": True}, {"cold_start": True}])
def test_votes_that_were_not_bought_change_nothing(how):
    votes, embeddings, profiles = two_camps(tasks=400, shift=2)
    test = np.arange(400) >= 200

    def replay(votes):
        stage = Replay({"label": corpus_of(votes)}, test, profiles, GivenEmbeddings(embeddings))
        return stage.run(ReplayOptions(1.8, min_votes=1, max_votes=3, **how))

    first = replay(votes)
    bought = set(zip(first.first.bought.task + 200, first.first.bought.annotator, strict=True))
    assert (
        len(bought),
        first.first.bought.per_task().min(),
        first.first.bought.per_task().max(),
    ) == (
        360,
        1,
        3,
    )
    hidden = [
        t >= 200 and (t, a) not in bought for t, a in zip(votes.task, votes.annotator, strict=True)
    ]
    second = replay(replace(votes, value=np.where(hidden, 1 - votes.value, votes.value)))
    assert np.array_equal(first.first.bought.task, second.first.bought.task)
    assert np.array_equal(first.first.bought.annotator, second.first.bought.annotator)
    assert np.array_equal(first.result.shares, second.result.shares)
    assert first.audited.any() == ("cold_start" in how)
    assert (first.first.bought.per_task()[first.audited] == 3).all()


def test_picking_who_votes_hears_a_camp_that_differs_more_often():
    votes, embeddings, profiles = two_camps(tasks=1500, panel=6, shift=2.5)
    stage = Replay(
        {"label": corpus_of(votes)}, np.arange(1500) >= 700, profiles, GivenEmbeddings(embeddings)
    )
    groups = summarise(stage.run(ReplayOptions(2, Goal.LABEL, picks=True)), 3).groups
    assert [(group.attribute, group.value) for group in groups] == [
        ("camp", "east"),
        ("camp", "west"),
    ]
    assert all(group.heard.value > group.heard_by_fixed.value + 0.05 for group in groups)


def test_without_the_audit_sample_agreement_and_skill_are_biased(crowd, stage, unaudited):
    _, embedder, _ = crowd
    outcome, audit = stage.run(ReplayOptions(goal=Goal.LABEL, audit_share=0.3)), Audit("0", 0.3)
    full, seen = outcome.first.corpus, replace(outcome.first.corpus, votes=outcome.first.bought)
    truth = Measures(full.votes, full.scale).one(ALPHA).value
    first = audit.first_votes(seen.votes, outcome.audited)
    assert set(first.per_task()) == {0, 3}

    source = Source(seen, None, None, dict, adaptive=True, audited=first)
    report = agreement.report(source)
    fair = report.audit.coefficients[ALPHA]
    assert Measures(unaudited.first.bought, full.scale).one(ALPHA).high < truth - 0.02
    assert fair.low < truth < fair.high

    def skill(votes, adaptive=None):
        return fast.train(replace(full, votes=votes), embedder, adaptive).card.held_out.skill.skill

    fair, real = (
        skill(seen.votes, Adaptive(5, audit)),
        skill(outcome.rules.bought(np.full(1500, 3))),
    )
    assert fair.low < real.value < fair.high
    assert skill(unaudited.first.bought).high < real.low


def test_an_audit_sample_with_missing_votes_is_not_quoted(unaudited):
    """As when the budget runs out on a project whose doubtful tasks already had extra votes."""
    outcome, late = unaudited, Audit("", 0.1)
    first = late.first_votes(outcome.first.bought, late.among(outcome.first.corpus.task_ids))
    assert not is_complete(first)
    source = Source(outcome.first.corpus, None, None, dict, adaptive=True, audited=first)
    assert not agreement.report(source).audit.quote


def test_a_few_extra_votes_do_not_put_the_small_sample_first():
    def votes(sizes):
        rows = [(task, f"p{p}", p % 2) for task, n in enumerate(sizes) for p in range(n)]
        return Votes.from_rows(rows, len(sizes))

    assert [is_biased(votes([3] * 260), extra) for extra in (0, 1, 16)] == [False, False, True]
    # With one vote a task, the few tasks that can be compared are all doubtful ones.
    assert (is_biased(votes([1] * 999 + [2]), 1), is_biased(votes([1]), 0)) == (True, False)


@pytest.mark.parametrize(("meets", "advised"), [(None, False), (False, True)])
def test_the_guidelines_are_blamed_only_when_the_target_is_surely_missed(meets, advised):
    headline = {"standing": {"meets": meets, "sentence": ""}}
    summary = {"annotators": [], "labels_used": 2, "headline": headline}
    overview = {
        "failures": [],
        "warnings": [],
        "progress": {"tasks": 9, "open_tasks": 0},
        "flags": {"contested": 0},
        "extra_votes": {},
        "recruit": [],
        "finished": False,
    }
    actions = [step["action"] for step in next_steps(overview, {"label": summary})]
    assert ("Check the guidelines" in actions) == advised


def test_the_audit_sample_takes_half_the_budget_at_most_and_none_of_a_tiny_project():
    shares = [
        plan_audit("", 0.1, tasks, least, 5, budget).share
        for tasks, least, budget in [(1000, 1, 1000), (1000, 1, 100), (1000, 3, 0), (50, 1, 1000)]
    ]
    assert shares == [0.1, 0.025, 0.1, 0]


def test_a_plan_foretells_what_a_replay_then_finds(crowd, stage, unaudited):
    """Its votes come from the model, and the replay's do not. `test_one_planner.py` has the rules."""
    corpus, embedder, test = crowd
    choices = {"budget": 750, "audit_share": 0, "goal": Goal.LABEL}
    plan = plan_budget(of_file([DataSet(corpus, test, [])], embedder, choices, silent), price=0.1)
    rows = {row.budget: row for row in plan.rows}
    assert list(rows) == [0, 375, 750, 1500, None]
    assert (rows[0].votes, rows[750].votes, rows[750].cost) == (1500, 2250, 225)
    for budget, outcome in ((750, stage.run(ReplayOptions(1.5, Goal.LABEL))), (None, unaudited)):
        real, told = summarise(outcome, 3), rows[budget]
        assert told.votes_range[0] <= real.bought_votes <= told.votes_range[1] < 1.2 * told.votes
        found = told.prospect.quality.majority_found
        assert found.high - 0.08 < found.low < real.dissent.majority_found.value < found.high
    finished = DataSet(corpus.of_tasks(~test), test[:600], [])
    with pytest.raises(DissentError, match="nothing to plan"):
        plan_budget(of_file([finished], embedder, {"budget": 5}, silent), None)


def test_a_plan_for_a_large_team_fills_every_panel():
    """The busiest of such a team stand for several people each."""
    votes, embeddings, _ = simulate(tasks=200, panel=2, leniency=np.zeros(14))
    data, choices = (
        DataSet(corpus_of(votes), np.zeros(200, bool), []),
        {"min_votes": 5, "budget": 600},
    )
    plan = plan_budget(of_file([data], GivenEmbeddings(embeddings), choices, silent), None)
    assert [row.prospect.quality.votes_per_task for row in plan.rows] == [5] * 5


@pytest.mark.parametrize(
    "labels",
    [["no", "yes"], ["=1+1", "b", "c"], list(range(1, 26)), ['["a"]', '["a", "b"]', "[]"]],
    ids=["binary", "formula", "fine", "sets"],
)
def test_the_command_writes_its_tables_for_any_scale(home, tmp_path, labels):
    rng = np.random.default_rng(0)
    rows = [
        (f"t{task}", f"p{person}", labels[(task + (rng.random() < 0.3)) % len(labels)])
        for task in range(60)
        for person in range(2 + task % 4)
    ]
    votes = pd.DataFrame(rows, columns=["task_id", "annotator", "label"])
    votes.to_csv(tmp_path / "votes.csv", index=False)
    out = tmp_path / "out"
    out.mkdir()
    (out / "mine.txt").write_text("kept")
    arguments = ("replay", tmp_path / "votes.csv", "--out", out, "--no-text", "--cold-start")
    assert "Bought" in run(*arguments, "--price", 0.5)
    summary = json.loads(run(*arguments, "--budget", 2.5, "--max-votes", 5, "--json"))
    bought, estimates = (pd.read_csv(out / f"{n}.csv") for n in ("bought", "estimates"))
    assert len(bought.merge(votes).drop_duplicates()) == len(bought) == 150
    assert (summary["bought_votes"], (out / "mine.txt").read_text()) == (150, "kept")
    assert list(estimates) == ["task_id", "label", "share"]
    assert estimates.groupby("task_id").share.sum().tolist() == pytest.approx([1] * 60, abs=1e-6)
    assert "<svg" in (out / "report.html").read_text()
    assert not estimates.label.astype(str).str.startswith("=").any()


def test_a_table_of_counts_is_judged_by_the_votes_that_cannot_be_bought(home, tmp_path):
    rng, folder, out = np.random.default_rng(0), tmp_path / "data", tmp_path / "out"
    folder.mkdir()
    yes = rng.binomial(30, rng.beta(1, 2, 40))
    rows = [(task, *pair) for task, n in enumerate(yes) for pair in (("no", 30 - n), ("yes", n))]
    pd.DataFrame(rows, columns=["task_id", "label", "count"]).to_csv(
        folder / "counts.csv", index=False
    )
    found = json.loads(run("replay", folder, "--out", out, "--no-text", "--cold-start", "--json"))
    labels, bought = (pd.read_csv(out / f"{name}.csv") for name in ("labels", "bought"))
    assert (found["goal"], found["outside_votes"]) == ("consensus", 40 * 23)
    assert labels.votes.max() <= 7 and len(bought) == labels.votes.sum()
    clear = abs(yes - 15) > 4  # No seven votes can change these tasks' outside majority.
    right = ((labels.label == "yes") == (yes > 15))[clear].sum()
    assert right <= 40 * found["dissent"]["right"]["value"] + 1e-6 <= right + sum(~clear) + 1e-3
    assert {"until a lead of two", "always the commonest label"} < set(found["rules"])
    kappa = json.loads(run("agreement", folder, "--json"))["coefficients"]["cohen_kappa"]
    assert kappa["reason"] == "the votes do not say who cast them"
    with pytest.raises(DissentError, match="does not say who cast its votes"):
        run("annotators", folder)


def test_a_quote_is_wider_the_less_is_known():
    team = Team(tasks=600)
    votes, widths = team.corpus.votes, []
    for known in (0, 300):
        start = replace(team.corpus, votes=votes.where((votes.task < known) & (votes.turns() < 3)))
        model = from_votes_alone(start) if known else ProjectModel(team.classes)
        row = plan_budget(
            Outset([Modelled(start, model)], team.options(0), np.ones(600, int)), 2
        ).rows[-1]
        assert row.cost_range == [2 * end for end in row.votes_range]
        widths.append(row.prospect.quality.right.high - row.prospect.quality.right.low)
    assert widths[0] > 1.5 * widths[1] > 0


def test_bad_replays_say_why_and_write_nothing(home, tmp_path):
    source, out = tmp_path / "votes.csv", tmp_path / "out"
    source.write_text(
        "task_id,annotator,label\n" + "".join(f"{n},a,x\n{n},b,y\n" for n in range(9))
    )
    for extra, cause in [
        ((), "Use --cold-start"),
        (("--min-votes", 3, "--max-votes", 2), "is below --min-votes"),
        (("--out", source / "inside"), "must name a folder"),
    ]:
        with pytest.raises(DissentError, match=cause):
            run("replay", source, "--no-text", "--out", out, *extra)
    assert not out.exists()


def _replayed(tmp_path, tasks, panel, *options):
    rng = np.random.default_rng(0)
    chances = np.repeat(rng.beta(1, 3, tasks), panel)
    rows = {"task_id": np.repeat(range(tasks), panel), "annotator": np.tile(range(panel), tasks)}
    votes = pd.DataFrame(rows | {"label": np.where(rng.random(len(chances)) < chances, "y", "n")})
    votes.to_csv(tmp_path / "votes.csv", index=False)
    how = "--out", tmp_path / "out", "--no-text", "--cold-start"
    return run("replay", tmp_path / "votes.csv", *how, *options)


def test_a_replay_claims_no_saving_that_it_cannot_show(home, tmp_path):
    """Rules may leave tasks without a vote too, if Dissent does."""
    assert "Saved      no" in _replayed(tmp_path, 100, 9, "--budget", 0.5)
    said = _replayed(tmp_path, 40, 2, "--budget", 80)
    assert "cannot tell what was saved" in said and "all there was to buy" in said
