import json

import openpyxl
import pytest

from dissent.choices import Level
from dissent.errors import DissentError
from dissent.files.dataset import read_dataset
from dissent.files.options import Need, ReadOptions

VOTES = [
    ("t1", "a", "sûr"),
    ("t1", "b", "no"),
    ("t2", "a", "no"),
    ("t2", "b", "no"),
    ("t3", "b", "sûr"),
]
LONG = "task_id,annotator,label\n" + "".join(f"{','.join(vote)}\n" for vote in VOTES)
RECORDS = [dict(zip(("item", "worker", "answer"), vote, strict=True)) for vote in VOTES]


@pytest.fixture
def read(tmp_path):
    def read(content, name="votes.csv", texts=False, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_dataset(
            tmp_path / name, ReadOptions(**options), Need.TEXTS if texts else Need.VOTES
        )

    return read


def triples(data):
    corpus, votes = data.corpus, data.corpus.votes
    names = {corpus.scale.value(label): label for label in corpus.scale.labels}
    rows = zip(votes.task, votes.annotator, votes.value, strict=True)
    return [(corpus.task_ids[t], votes.annotators[a], names.get(v, v)) for t, a, v in rows]


@pytest.mark.parametrize(
    "content",
    [
        LONG,
        LONG.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
        LONG.replace(",", "\t").encode("utf-16"),
        LONG.replace(",", " | ").replace("\n", "\r"),
        "sep=;\n" + LONG.replace(",", ";"),
        "Votes, round 2\n\n,,\n" + LONG.replace("t2,a", "\nt2,a") + ",,\n",
        LONG.replace("task_id,annotator,label", "Item ID, RATER ,Rating"),
        LONG + "task_id,annotator,label\nt3,a,\n",
        "item,a,b\nt1,sûr,no\nt2,no,no\nt3,,sûr\n",
        ",a,b,notes\nt1,sûr,no,hard\nt2,no,no,\nt3,,sûr,\n",
        "rater,t1,t2,t3\na,sûr,no,\nb,no,no,sûr\n",
        ",id,a,b,batch\n0,t1,sûr,no,no\n1,t2,no,no,no\n2,t3,,sûr,no\n",
        "id,annotator_1,label_1,annotator_2,label_2\nt1,b,no,a,sûr\nt2,a,no,b,no\nt3,b,sûr,,\n",
        json.dumps(RECORDS),
        "\n".join(map(json.dumps, RECORDS)),
    ],
    ids=range(15),
)
def test_every_form_gives_the_clean_files_votes(read, content):
    assert triples(read(content)) == VOTES


def test_a_workbook_with_a_title_and_a_sheet_of_notes(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Votes")
    for row in (["Round 2"], [], ["Task", "User", "Label"], *VOTES):
        sheet.append(row)
    book.save(tmp_path / "votes.xlsx")
    assert triples(read_dataset(tmp_path / "votes.xlsx", ReadOptions(), Need.VOTES)) == VOTES


def test_labels_that_differ_in_case_or_spaces_are_merged_with_a_notice(read):
    data = read(LONG.replace("t2,b,no", "t2,b,NO "))
    assert triples(data) == VOTES
    assert "'NO ' into 'no'" in data.notices[0]


@pytest.mark.parametrize("word", ["None", "N/A", "-"])
def test_a_word_that_may_be_an_answer_is_a_label_unless_the_scale_lacks_it(read, word):
    content = f"task,rater,label\n1,a,{word}\n1,b,{{}}\n1,c,\n"
    assert len(triples(read(content.format("Some")))) == 2
    assert len(triples(read(content.format("3")))) == 1
    assert len(triples(read(content.format("Some"), labels=("Some", "All")))) == 1


def test_of_repeats_the_latest_counts_or_else_the_last(read):
    timed = read("task,rater,label,timestamp\n1,a,new,14/03/2026 10:00\n1,a,old,02/03/2026 11:00\n")
    plain = read("task,rater,label\n1,a,old\n1,a,new\n")
    assert triples(timed) == triples(plain) == [("1", "a", "new")]
    assert "the latest by 'timestamp'" in timed.notices[0]
    assert "the last row" in plain.notices[0]


def test_beside_numbered_raters_other_columns_are_not_people(read):
    assert read("id,a,b,remark\n1,1.5,2.25,ok\n2,3.5,4,\n").corpus.votes.annotators == ("a", "b")
    data = read("id,rater1,rater2,chair\n1,x,x,y\n2,y,y,y\n")
    assert data.corpus.votes.annotators == ("rater1", "rater2")
    assert "Left out: chair" in data.notices[0]


def test_a_decimal_comma(read):
    content = "task;rater;score\n1;a;{}\n1;b;3\n"
    assert read(content.format("2,5"), level=Level.INTERVAL).corpus.votes.value.tolist() == [2.5, 3]
    told = read(content.format("1,250"), level=Level.INTERVAL, decimal=",")
    assert told.corpus.votes.value.tolist() == [1.25, 3]


def test_a_table_with_texts_is_a_data_set(read):
    data = read(
        'text,worker,label,split\n"Two\r\nlines",a,x,\n"Two\r\nlines",b,y,\nOne,a,x,Test\n',
        texts=True,
    )
    assert (data.corpus.texts, data.test.tolist()) == ([("Two\nlines",), ("One",)], [False, True])


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("task,rater,label\n1,a,NA\n", {"level": Level.RATIO}, "holds no votes"),
        ("task,rater,label\n", {}, "holds no votes"),
        (LONG + "t4,a,no,extra\n", {}, "row 7: it has 4 cells"),
        (LONG + 't4,a,"no\nt5,a,no\n', {}, "row 7: its quotes"),
        (LONG + "t4,,no\n", {}, "row 7: it names no annotator"),
        (LONG, {"labels": ("no", "yes")}, "row 2: 'sûr' is not on the scale"),
        (LONG, {"level": Level.ORDINAL}, "row 2: .* pass --labels"),
        (LONG, {"texts": True}, "pass --text-column"),
        (LONG.replace("annotator", "who"), {}, "pass --annotator-column"),
        ("what,who,verdict\n" + LONG.partition("\n")[2], {}, "neither a long table .* nor a wide"),
        ("task;rater;score\n1;a;1,250\n", {"level": Level.INTERVAL}, "row 2: .* --decimal"),
        (
            "task,rater,label,date\n1,a,x,01/02/2026\n1,a,y,02/01/2026\n",
            {},
            "row 2: .* --day-first",
        ),
        (
            "task,rater,label,text\n1,a,x,One\n1,b,y,Two\n",
            {"texts": True},
            "row 3: .* another 'text'",
        ),
        ("id,yes,no\n1,1,0\n2,.6,.4\n3,0,1\n4,1,0\n5,.2,.8\n", {}, "each label's share"),
        ('[{"task": 1,\n', {}, "row 2: not valid JSON"),
        (b"PK\x03\x04 damaged", {}, "not a readable xlsx"),
    ],
    ids=range(17),
)
def test_bad_input_names_the_file_the_row_and_the_cause(read, content, options, message):
    with pytest.raises(DissentError, match=f"votes.csv.*{message}"):
        read(content, **options)


def test_multi_select_as_lists_or_with_a_separator(read):
    content = "task,rater,label\n1,a,{}\n1,b,{}\n2,a,[]\n"
    expected = ['["A", "B"]', '["A"]', "[]"]
    for data in (
        read(content.format('"[""B"", ""A""]"', "['A']")),
        read(content.format("B; A", "a"), label_separator=";"),
    ):
        assert [data.corpus.votes.label(v) for v in data.corpus.votes.value] == expected
    assert "--label-separator ';'" in read("task,rater,label\n1,a,B;A\n1,b,A\n").notices[0]
