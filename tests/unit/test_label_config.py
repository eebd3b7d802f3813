import pytest

from dissent.answers.annotations import read_answers
from dissent.answers.places import chosen_by
from dissent.choices import Level
from dissent.domain.scale import Scale
from dissent.errors import DissentError
from dissent.files.label_configs import ready_config
from dissent.label_config.form import read_form
from dissent.planning.options import Options
from tests.support.accounts import CONFIG, choice
from tests.support.stored import read_question

TEXT = '<Text name="t" value="$text"/>'
YES_NO = '<Choice value="yes"/><Choice value="no"/>'


def question(*tags, **options):
    return read_question(f"<View>{''.join(tags)}</View>", **options)


@pytest.mark.parametrize(
    ("control", "scale"),
    [
        (f'<Choices name="c" toName="t">{YES_NO}</Choices>', Scale(Level.NOMINAL, ("yes", "no"))),
        ('<Rating name="c" toName="t" maxRating="3"/>', Scale(Level.ORDINAL, ("1", "2", "3"))),
        ('<Number name="c" toName="t" min="1" max="25"/>', Scale(Level.INTERVAL, low=1, high=25)),
        ('<number name="c" toname="t"/>', Scale(Level.INTERVAL)),
    ],
)
def test_each_control_gives_its_scale(control, scale):
    assert question(TEXT, control).scale == scale


def test_a_taxonomys_labels_are_its_paths():
    tree = '<Choice value="Food"><Choice value="Soup" alias="s"/></Choice><Choice value="Drink"/>'
    scale = question(TEXT, f'<Taxonomy name="c" toName="t">{tree}</Taxonomy>').scale
    assert scale == Scale(Level.NOMINAL, ("Food", "Food > s", "Drink"), multiple=True)
    assert (
        scale.value('["Food", "Drink"]')
        == scale.value('["Drink", "Food"]')
        != scale.value('["Food"]')
    )
    assert scale.value('["Soup"]') is None


def test_pairwise_texts_follow_left_and_right():
    texts = '<Text name="b" value="$second"/><HyperText name="a" value="Q: $post.first"/>'
    found = question(texts, '<Pairwise name="c" toName="a,b"/>')
    assert (found.fields, found.scale.labels) == (("post.first", "second"), ("left", "right"))


def test_the_ready_configs_have_a_badge_that_is_never_the_vote():
    found = read_question(ready_config("offensiveness"))
    assert (found.control, found.badge_for) == ("offensiveness", "text")
    assert found.scale == Scale(Level.ORDINAL, tuple("12345"))
    assert found.aliases["Not at all"] == "1"
    with pytest.raises(DissentError, match="Choose with --control: sentiment"):
        read_question(ready_config("sentiment"), control="dissent_disagreement")


def test_of_several_controls_the_required_unconditional_one_comes_first():
    tags = (
        TEXT,
        f'<View visibleWhen="choice-selected"><Choices name="why" toName="t" required="true">{YES_NO}</Choices></View>',
        '<Rating name="stars" toName="t"/>',
        f'<Choices name="main" toName="t" required="true">{YES_NO}</Choices>',
    )
    asked = read_form(f"<View>{''.join(tags)}</View>").questions
    assert [each.control for each in asked] == ["main", "stars", "why"]
    assert question(*tags, control="stars", level=Level.INTERVAL).scale.level is Level.INTERVAL


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ((TEXT, '<BrushLabels name="c" toName="t"/>'), "BrushLabels control"),
        ((TEXT, '<Rating name="c" toName="t" perRegion="true"/>'), "each region"),
        ((TEXT, '<Taxonomy name="c" toName="t" value="$options"/>'), "from the task"),
        ((TEXT,), "it has none"),
    ],
)
def test_an_unsupported_config_names_the_cause_and_what_is_supported(tags, cause):
    with pytest.raises(DissentError, match=f"{cause}.*Choices.*Rating.*Number.*Pairwise"):
        question(*tags)


def test_only_each_annotators_latest_valid_answer_is_a_vote():
    given = [
        (1, choice("Positive"), 9, False),
        (1, choice("Negative"), 1, False),
        (2, choice("Negative"), 2, True),
        (3, [], 3, False),
        (4, choice("Purple"), 4, False),
        (None, choice("Negative"), 5, False),
        (5, [{"from_name": "label", "value": 7}, "junk"], 6, False),
    ]
    annotations = [
        {
            "id": i,
            "completed_by": by,
            "result": result,
            "was_cancelled": skipped,
            "updated_at": f"2026-01-0{day}T00:00:00Z",
        }
        for i, (by, result, day, skipped) in enumerate(given)
    ]
    answers, ignored, _ = read_answers(annotations, read_question(CONFIG), {})
    assert [(answer.annotator, answer.label) for answer in answers] == [(1, "Positive")]
    assert ignored == {
        "superseded": 1,
        "skipped": 1,
        "empty": 2,
        "unknown_label": 1,
        "deleted_author": 1,
    }


def annotation(by, **answers):
    def result(name, value):
        return {
            "from_name": name,
            "value": value if isinstance(value, dict) else {"choices": value},
        }

    results = [result(*pair) for pair in answers.items()]
    return {"id": by, "completed_by": by, "result": results, "updated_at": "2026-01-01T00:00:00Z"}


def votes_on(config, annotations, data=None, **options):
    form = read_form(f"<View>{TEXT}{config}</View>", Options(**options)).fitting(data or {})
    read = {q.control: read_answers(annotations, q, data or {}) for q in form.questions}
    return {name: [vote.label for vote in found.votes] for name, found in read.items()}, read


GATED = """<Choices name="safe" toName="t"><Choice value="Yes" alias="y"/><Choice value="No" alias="n"/></Choices>
<View visibleWhen="choice-selected" whenTagName="safe" whenChoiceValue="No">
  <Choices name="harms" toName="t" choice="multiple"><Choice value="a"/><Choice value="b"/></Choices>
  <Rating name="how" toName="t" visibleWhen="choice-unselected" whenTagName="harms" whenChoiceValue="a"/>
</View>"""


def test_a_conditional_question_counts_only_where_it_was_shown():
    given = [
        annotation(1, safe=["y"]),
        annotation(2, safe=["y"], harms=["a"], how={"rating": 1}),
        annotation(3, safe=["n"], how={"rating": 2}),
        annotation(4, safe=["n"], harms=["b", "a"], how={"rating": 3}),
    ]
    labels, read = votes_on(GATED, given)
    assert labels == {"safe": list("yynn"), "harms": ["[]", '["a", "b"]'], "how": ["2"]}
    assert (read["harms"].ignored, read["how"].ignored) == ({"not_shown": 2}, {"not_shown": 3})
    assert votes_on(GATED, given, blank_is_no_vote=["harms"])[0]["harms"] == ['["a", "b"]']


@pytest.mark.parametrize(
    ("more", "labels"),
    [("", ["[]"]), ('required="true"', []), ('visibleWhen="region-selected"', [])],
)
def test_ticking_nothing_is_an_answer_only_if_it_surely_could_be_one(more, labels):
    config = f'<Choices name="c" toName="t" choice="multiple" {more}>{YES_NO}</Choices>'
    skipped = annotation(2) | {"was_cancelled": True}
    assert votes_on(config, [annotation(1), skipped])[0] == {"c": labels}


@pytest.mark.parametrize(
    ("config", "answer", "label", "chosen"),
    [
        ('<Choices name="c" toName="t" value="$o"/>', ["z"], "3", "z"),
        (
            '<Choices name="c" toName="t" value="$o" choice="multiple"/>',
            ["z", "x"],
            '["1", "3"]',
            '["x", "z"]',
        ),
        (
            '<Choices name="c" toName="t"><Choice value="$a"/><Choice value="$b"/></Choices>',
            ["B"],
            "2",
            "B",
        ),
        (
            '<List name="l" value="$o"/><Ranker name="c" toName="l"><Bucket name="good"/></Ranker>',
            {"ranker": {"_": ["7", "8"], "good": ["9"]}},
            '["good: 3"]',
            '["good: 9"]',
        ),
        (
            '<Text name="u" value="$b"/><Pairwise name="c" toName="t,u"/>',
            {"selected": "right"},
            "right",
            "b",
        ),
    ],
)
def test_a_label_that_points_at_a_part_of_the_task_names_it(config, answer, label, chosen):
    data = {"a": "A", "b": "B", "o": [{"value": v, "id": i} for i, v in enumerate("xyz", 7)]}
    assert votes_on(config, [annotation(1, c=answer)], data)[0] == {"c": [label]}
    asked = read_form(f"<View>{TEXT}{config}</View>").fitting(data).questions[0]
    assert chosen_by(label, asked, data) == chosen


def test_content_of_every_shape_keeps_its_names_and_order():
    config = """<View><Header value="$title, for $5"/><Image name="i" value="$photo"/>
    <Table name="b" value="$facts"/><List name="l" value="$hits"/><Text name="t" value="$doc" valueType="url"/>
    <Paragraphs name="p" value="$talk" nameKey="who"/><Video name="v" value="$film"/><Rating name="c" toName="p"/></View>"""
    form = read_form(config)
    assert [(part.field, part.medium) for part in form.parts] == [
        *(("title", "text"), ("photo", "image"), ("facts", "text"), ("hits", "text")),
        *(("doc", "text by address"), ("talk", "text"), ("film", "other")),
    ]
    data = {
        "talk": [{"text": "Hi", "who": "Ann", "start": 3}],
        "facts": {"Age": 3},
        "hits": [{"id": "x", "title": "Tea", "body": "is hot"}],
    }
    assert form.content(data) == ("Ann: Hi", "", "", "Age: 3", "1: Tea is hot", "", "")


def test_words_are_ordered_by_the_label_config():
    words = ("Never", "Sometimes", "Always")
    choices = "".join(f'<Choice value="{word}"/>' for word in words)
    config = f'<View><Text name="t" value="$text"/><Choices name="c" toName="t">{choices}</Choices></View>'
    assert list(map(read_question(config, level=Level.ORDINAL).scale.value, words)) == [0, 1, 2]
