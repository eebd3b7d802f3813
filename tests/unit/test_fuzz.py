"""Whatever our own parsers are given, they answer or refuse with a message. Nothing else may escape."""

import csv
import json
from contextlib import suppress
from xml.sax.saxutils import quoteattr

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dissent.answers.annotations import read_answers
from dissent.domain.parts import Part, Shape
from dissent.errors import DissentError
from dissent.files.dataset import read_dataset
from dissent.files.formats import as_text, parse_table
from dissent.files.label_configs import ready_config
from dissent.files.options import Need, ReadOptions
from dissent.files.profiles import read_profiles
from dissent.files.shapes.sources import table_of
from dissent.limits import DEEPEST, LARGEST_ID, LONGEST_TEXT, MOST_LABELS, MOST_VOTES
from dissent.schedule import next_time
from dissent.web import forms
from dissent.web.app import create_app
from dissent.web.protocol import Answers
from tests.support import stored
from tests.support.shapes import NAMED, NAMELESS, REJECTING
from tests.support.stored import read_question

SHAPES = NAMED | NAMELESS | REJECTING
thoroughly = settings(
    max_examples=4 * settings().max_examples, suppress_health_check=list(HealthCheck)
)
ODD = [
    "",
    " ",
    "1",
    "-1",
    "2.5",
    "1e999",
    "nan",
    "9" * 30,
    "1,5",
    "a",
    "[]",
    '["a"]',
    '[["a"]]',
    "$text",
    "\0",
    "\ud83d",
    "²",
    "2026-13-45",
    "true",
]
KEYS = [
    "id",
    "data",
    "text",
    "project",
    "tasks",
    "action",
    "predictions",
    "model_version",
    "annotations",
    "result",
    "from_name",
    "type",
    "value",
    "choices",
    "number",
    "completed_by",
    "was_cancelled",
    "created_at",
    "lead_time",
]
words = st.sampled_from(ODD) | st.text(max_size=6)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | words,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=5)
    ),
    max_leaves=12,
)


@st.composite
def damaged(draw, document):
    """A sound document in which a few values are anything at all."""
    if draw(st.integers(0, 11)) == 11:
        return draw(values)
    if isinstance(document, dict):
        return {key: draw(damaged(value)) for key, value in document.items()}
    return [draw(damaged(item)) for item in document] if isinstance(document, list) else document


RESULT = [
    {
        "from_name": name,
        "to_name": "text",
        "type": "choices",
        "value": {"choices": ["Negative"], "number": 3, "text": ["why"]},
    }
    for name in ("sentiment", "emotions", "politeness", "dissent_why")
]
ANNOTATION = {
    "id": 1,
    "completed_by": 1,
    "result": RESULT[:1],
    "lead_time": 2,
    "was_cancelled": False,
    "created_at": "2026-01-01T00:00:00Z",
}
TASK = {
    "id": 1,
    "data": {"text": "some words"},
    "annotations": [ANNOTATION],
    "predictions": [{"model_version": "x"}],
}


@pytest.fixture
def client(home, sample):
    stored.mirror(home, sample.corpus.of_tasks(np.arange(360) < 3))
    home.update_project(1, serving={home.project(1).question.control: 1})
    return create_app(
        Answers(home, lambda *_, **__: None, lambda _, tasks: [0.2] * len(tasks))
    ).test_client()


@thoroughly
@given(
    st.sampled_from(["/setup", "/predict", "/webhook"]),
    damaged({"project": "1.2", "action": "x", "tasks": [TASK]}).map(json.dumps)
    | st.binary(max_size=30),
)
def test_request_bodies(client, route, body):
    reply = client.post(route, data=body)
    assert (reply.status_code, "error" in reply.json) in ((200, False), (400, True))


def test_requests_past_a_limit_are_refused_and_those_at_it_are_not(client):
    def status(text):
        return client.post(
            "/predict", data=f'{{"project": 1, "tasks": [{{"data": {{"text": {text}}}}}]}}'
        ).status_code

    def nested(depth):
        return "[" * (depth - 4) + "]" * (depth - 4)

    assert [status(nested(depth)) for depth in (DEEPEST, DEEPEST + 1, 10**5)] == [200, 400, 400]
    assert [status(json.dumps("x" * n)) for n in (LONGEST_TEXT, LONGEST_TEXT + 1)] == [200, 422]
    for route, size in (
        ("/login", 2**16),
        ("/setup", 2**24),
        ("/webhook", 2**26),
        ("/predict", 2**28),
    ):
        assert (
            client.post(route, environ_overrides={"CONTENT_LENGTH": str(size + 1)}).status_code
            == 413
        )
    assert client.post("/setup", data='{"project": ' + "9" * 5000 + "}").status_code == 400


@thoroughly
@given(st.sampled_from(["sentiment", "multi_select", "politeness"]), damaged(RESULT), values)
def test_annotations_and_task_data(name, result, data):
    question = read_question(ready_config(name))
    annotation = {
        "id": 1,
        "completed_by": 1,
        "updated_at": "2026-01-01T00:00:00Z",
        "result": result,
    }
    votes, ignored, _ = read_answers([annotation], question, {"a": data})
    assert len(votes) + sum(ignored.values()) == 1
    assert all(
        isinstance(Part(name, shape=shape).text({"a": data}), str)
        for name in ("a", "a.0", "a[1].text")
        for shape in Shape
    )


def _tag(name, attributes, children):
    return f"<{name} {' '.join(f'{k}={quoteattr(v)}' for k, v in attributes.items())}>{''.join(children)}</{name}>"


tags = st.sampled_from(
    ["View", "Choices", "Choice", "Choice", "Rating", "Number", "Taxonomy", "Pairwise"]
)
attributes = st.fixed_dictionaries(
    {"name": words, "toName": st.just("text")},
    optional=dict.fromkeys(["value", "alias", "maxRating", "min", "max", "choice"], words),
)
controls = st.recursive(
    st.builds(_tag, tags, attributes, st.just([])),
    lambda inner: st.builds(_tag, tags, attributes, st.lists(inner, max_size=4)),
    max_leaves=6,
)


@thoroughly
@given(controls)
def test_label_configs(control):
    with suppress(DissentError):
        scale = read_question(f'<View><Text name="text" value="$text"/>{control}</View>').scale
        assert len(scale.classes(scale.declared_values()[:0])) > 0


@pytest.mark.parametrize(
    ("control", "cause"),
    [
        (
            f'<Rating name="r" toName="text" maxRating="{MOST_LABELS + 1}"/>',
            "more than 20,000 labels",
        ),
        ("<View>" * 5000 + "</View>" * 5000, "nested more than 100"),
    ],
    ids=["labels", "nesting"],
)
def test_a_label_config_past_a_limit_is_refused(control, cause):
    with pytest.raises(DissentError, match=cause):
        read_question(f'<View><Text name="text" value="$text"/>{control}</View>')


headers = st.sampled_from(
    ["task_id,annotator,label", "text;worker;label;timestamp;seconds", "id,a,b", "email,age,gender"]
)
grids = st.builds(
    lambda header, rows: "\n".join(
        [header, *((";" if ";" in header else ",").join(row) for row in rows)]
    ),
    headers,
    st.lists(st.lists(words, min_size=3, max_size=5), max_size=5),
)
files = (grids | damaged([TASK, TASK]).map(json.dumps)).map(
    lambda text: text.encode(errors="replace")
)
binaries = st.builds(
    bytes.__add__,
    st.sampled_from([b"", b"PK\x03\x04", b"PAR1", b"\xff\xfe"]),
    st.binary(max_size=40),
)


@thoroughly
@given(files | binaries, st.sampled_from(Need))
def test_files(content, need):
    with suppress(DissentError):
        read_profiles(parse_table(content, "file"))
    with suppress(DissentError):
        corpus = read_dataset(parse_table(content, "file"), ReadOptions(), need).corpus
        assert len(corpus.task_ids) == len(corpus.texts) == corpus.votes.n_tasks


@st.composite
def damaged_files(draw):
    """A tool's files, or those of another shape, in one of which a few cells are anything at all."""
    shape = SHAPES[draw(st.sampled_from(sorted(SHAPES)))]
    name = draw(st.sampled_from(sorted(shape)))
    if isinstance(content := shape[name], bytes):
        at = draw(st.integers(0, len(content) - 1))
        return shape | {name: content[:at] + draw(st.binary(max_size=2)) + content[at + 1 :]}
    rows = content.splitlines()
    at = draw(st.integers(0, min(len(rows), 4) - 1))
    if content[0] in "[{":
        whole = json.loads(rows[at])
        rows[at] = json.dumps(draw(damaged(whole[:2] if isinstance(whole, list) else whole)))
    else:
        separator = "\t" if name.endswith(".tsv") else ","
        cells = draw(damaged(next(csv.reader([rows[at]], delimiter=separator))))
        quoted = (as_text(x).replace('"', '""') for x in (cells if isinstance(cells, list) else ()))
        rows[at] = separator.join(f'"{cell}"' for cell in quoted)
    return shape | {name: "\n".join(rows).encode(errors="replace")}


@thoroughly
@given(damaged_files(), st.sampled_from(Need))
def test_files_of_tools_and_other_shapes(shape, need):
    given = [(name, x if isinstance(x, bytes) else x.encode()) for name, x in shape.items()]
    with suppress(DissentError):
        corpus = read_dataset(table_of(given, "files", ReadOptions()), ReadOptions(), need).corpus
        assert len(corpus.task_ids) == len(corpus.texts) == corpus.votes.n_tasks


@thoroughly
@given(
    st.lists(
        st.sampled_from(["*", "0", "31", "*/0", "5-1", "L", "?", "1#9", "@daily", "1d"]) | words,
        max_size=7,
    )
)
def test_schedules(fields):
    with suppress(DissentError):
        due = next_time(" ".join(fields), 1e9)
        assert due is None or due > 1e9


@thoroughly
@given(
    st.fixed_dictionaries(
        {},
        optional=dict.fromkeys(
            ["budget", "max_votes"], words | st.integers(-3, 2**32).map(" {} ".format)
        ),
    )
)
def test_a_form_takes_a_number_in_range_as_typed_or_names_the_field(sent):
    limits = {"budget": ("Budget", 0, LARGEST_ID), "max_votes": ("Most votes", 1, MOST_VOTES)}
    try:
        form = forms.read(forms.Settings, sent)
    except DissentError as error:
        [name] = [name for name in sent if str(error).startswith(limits[name][0])]
        typed, (_, low, high) = sent[name].strip(), limits[name]
        assert typed
        assert not (typed.isascii() and typed.isdecimal() and low <= int(typed) <= high)
    else:
        for name, typed in sent.items():
            found, (_, low, high) = getattr(form, name), limits[name]
            assert low <= found == float(typed) <= high if typed.strip() else found is None
