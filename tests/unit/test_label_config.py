import pytest

from dissent.answers.annotations import read_answers
from dissent.choices import Level
from dissent.domain.scale import Scale
from dissent.errors import DissentError
from dissent.files.label_configs import ready_config
from dissent.studio.label_config import read_question
from tests.support.accounts import CONFIG, choice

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
    assert (found.control, found.badge_for, found.other_controls) == ("offensiveness", "text", ())
    assert found.scale == Scale(Level.ORDINAL, tuple("12345"))
    assert found.aliases["Not at all"] == "1"
    with pytest.raises(DissentError, match="Choose with --control: sentiment"):
        read_question(ready_config("sentiment"), control="dissent_disagreement")


def test_of_several_controls_the_required_unconditional_one_is_picked():
    tags = (
        TEXT,
        f'<View visibleWhen="choice-selected"><Choices name="why" toName="t" required="true">{YES_NO}</Choices></View>',
        '<Rating name="stars" toName="t"/>',
        f'<Choices name="main" toName="t" required="true">{YES_NO}</Choices>',
    )
    assert (question(*tags).control, question(*tags).other_controls) == ("main", ("stars", "why"))
    assert question(*tags, control="stars", level=Level.INTERVAL).scale.level is Level.INTERVAL


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ((TEXT, '<Labels name="c" toName="t"><Label value="x"/></Labels>'), "labels control"),
        ((TEXT, '<Rating name="c" toName="t" perRegion="true"/>'), "each region"),
        ((TEXT, '<Choices name="c" toName="t" value="$options"/>'), "from the task"),
        (('<Image name="t" value="$image"/>', '<Rating name="c" toName="t"/>'), "no text"),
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
    answers, ignored = read_answers(annotations, read_question(CONFIG))
    assert [(answer.annotator, answer.label) for answer in answers] == [(1, "Positive")]
    assert ignored == {
        "superseded": 1,
        "skipped": 1,
        "empty": 2,
        "unknown_label": 1,
        "deleted_author": 1,
    }


def test_words_are_ordered_by_the_label_config():
    words = ("Never", "Sometimes", "Always")
    choices = "".join(f'<Choice value="{word}"/>' for word in words)
    config = f'<View><Text name="t" value="$text"/><Choices name="c" toName="t">{choices}</Choices></View>'
    assert list(map(read_question(config, level=Level.ORDINAL).scale.value, words)) == [0, 1, 2]
