"""The same 30 votes as each tool writes them, and in other shapes. Each is its files, by name."""

import io
import json
import zipfile

from tests.support.files import LABELS, PEOPLE, TEXTS, VOTES, lines, table

OTHER = {"good": "bad", "bad": "good"}
SPOILED = [(task, "dan", OTHER[LABELS[task][0]], text) for task, text in TEXTS.items()]
"""Ten more, which the tool marks as not to count."""


def marked(fine, spoiled):
    return [(*vote, fine) for vote in VOTES] + [(*vote, spoiled) for vote in SPOILED]


def own(who):
    return [(task, label, text) for task, person, label, text in VOTES if person == who]


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return packed.getvalue()


def ticks(label, on, off):
    return [on if label == each else off for each in ("good", "bad")]


def mturk(answers, cells):
    rows = (
        (f"H{t}", who, state, text, *cells(x))
        for t, who, x, text, state in marked("Submitted", "Rejected")
    )
    return {
        "Batch_results.csv": table(f"HITId,WorkerId,AssignmentStatus,Input.text,{answers}", rows)
    }


def prodigy(task, who, text, **rest):
    hashes = {"_input_hash": -task * 977, "_task_hash": task * 31}
    return {"text": text, **hashes, "_annotator_id": f"set-{who}", **rest}


def argilla(task, text):
    given = (x for x in marked("submitted", "discarded") if x[0] == task)
    responses = [{"value": x, "user_id": who, "status": state} for _, who, x, _, state in given]
    return {"id": f"r{task}", "fields": {"text": text}, "responses": {"tone": responses}}


def stored(task, who, label, text):
    result = {
        "from_name": "tone",
        "to_name": "text",
        "type": "choices",
        "value": {"choices": [label]},
    }
    author = {"id": PEOPLE.index(who) + 1, "email": f"{who}@example.com"}
    return {
        "completed_by": author,
        "result": [result],
        "task": {"id": task, "data": {"text": text}},
    }


REJECTING = {
    "MTurk, a column for each radio button": mturk(
        "Answer.tone.good,Answer.tone.bad,Answer.feedback",
        lambda x: [*ticks(x, "true", "false"), ""],
    ),
    "MTurk, answers as JSON": mturk(
        "Answer.taskAnswers", lambda x: [json.dumps([{"tone": {"label": x}}])]
    ),
    "Toloka": {
        "assignments.tsv": table(
            "INPUT:text,OUTPUT:tone,GOLDEN:tone,ASSIGNMENT:worker_id,ASSIGNMENT:status",
            (
                (text, x, "", who, state)
                for _, who, x, text, state in marked("APPROVED", "REJECTED")
            ),
            "\t",
        )
    },
    "Appen": {
        "f1.csv": table(
            "_unit_id,_created_at,_id,_tainted,_trust,_worker_id,_country,tone,text,tone_gold",
            (
                (t, "3/2/2026 09:00:00", n, state, 0.9, who, "ES", x, text, "")
                for n, (t, who, x, text, state) in enumerate(marked("false", "true"))
            ),
        )
    },
    "Prodigy, a binary recipe": {
        "set.jsonl": lines(
            prodigy(
                t, who, text, label="PRAISE", answer=state or {"good": "accept", "bad": "reject"}[x]
            )
            for t, who, x, text, state in marked("", "ignore")
        )
    },
    "Prodigy, a choice": {
        "set.jsonl": lines(
            prodigy(t, who, text, _view_id="choice", accept=[x], answer=state)
            for t, who, x, text, state in marked("accept", "reject")
        )
    },
    "Argilla": {"records.json": json.dumps([argilla(*each) for each in TEXTS.items()])},
    "Qualtrics": {
        "survey.csv": table(
            "StartDate,Status,ResponseId,age," + ",".join(f"{task}_Q4" for task in TEXTS),
            [
                ["Start Date", "Response Type", "Response ID", "Your age", *TEXTS.values()],
                *(
                    ["", "IP Address", x, 30 + n, *(y[1] for y in own(x))]
                    for n, x in enumerate(PEOPLE)
                ),
                ["", "Survey Preview", "dan", 1, *(vote[2] for vote in SPOILED)],
            ],
        )
    },
}
NAMED = {
    "doccano": {
        "export.zip": zipped(
            {
                f"{who}.jsonl": lines(
                    {"id": t, "text": text, "label": [x], "Comments": []} for t, x, text in own(who)
                )
                for who in PEOPLE
            }
        )
    },
    "Potato": {
        f"{who}/annotated_instances.jsonl": lines(
            {
                "id": t,
                "displayed_text": text,
                "label_annotations": {"tone": {x: "1"}},
                "span_annotations": {},
            }
            for t, x, text in own(who)
        )
        for who in PEOPLE
    },
    "Label Studio's target storage": {
        str(n + 1): json.dumps({"id": n + 1} | stored(*vote)) for n, vote in enumerate(VOTES)
    },
    "a file each, by id": {
        f"{who}.csv": table(
            "id,label", sorted(((t, x) for t, x, _ in own(who)), key=lambda x: x[1])
        )
        for who in PEOPLE
    },
    "a file each, whose ids differ": {
        f"{who}.csv": table(
            "id,text,label",
            ((n, text, x) for n, (_, x, text) in enumerate(own(who)[shift:] + own(who)[:shift])),
        )
        for shift, who in enumerate(PEOPLE)
    },
    "a file each, with a column named after them": {
        f"{who}.csv": table(f"text,{who}", ((text, x) for _, x, text in own(who))) for who in PEOPLE
    },
    "batches": {
        f"week-{n}.csv": table("task,worker,label", (x[:3] for x in VOTES[n::2])) for n in (0, 1)
    },
    "keyed by task, then by annotator": {
        "votes.json": json.dumps(
            {
                f"t{t}": {"text": TEXTS[t], "labels": dict(zip(PEOPLE, x, strict=True))}
                for t, x in LABELS.items()
            }
        )
    },
    "keyed by task, with commas between the votes": {
        "votes.json": json.dumps(
            {
                t: {
                    "text": TEXTS[t],
                    "annotators": ",".join(PEOPLE),
                    "annotations": ",".join(x),
                    "hard_label": x[0],
                }
                for t, x in LABELS.items()
            }
        )
    },
    "keyed by task, with an object for each vote": {
        "votes.json": json.dumps(
            {
                t: {
                    "post_id": t,
                    "annotators": [
                        {"label": x, "annotator_id": who}
                        for who, x in zip(PEOPLE, each, strict=True)
                    ],
                }
                for t, each in LABELS.items()
            }
        )
    },
    "keyed by task, with nothing but each annotator's vote": {
        "votes.json": json.dumps(
            {f"t{t}": dict(zip(PEOPLE, x, strict=True)) for t, x in LABELS.items()}
        )
    },
    "one-hot": {
        "votes.csv": table(
            "id,rater_id,good,bad", ((t, who, *ticks(x, 1, 0)) for t, who, x, _ in VOTES)
        )
    },
}
NAMELESS = {
    "lists beside a majority": {
        "pairs.jsonl": lines(
            {
                "pairID": f"p{t}",
                "annotator_labels": x,
                "gold_label": max(x, key=x.count),
                "sentence1": TEXTS[t],
            }
            for t, x in LABELS.items()
        )
    },
    "lists keyed by task": {"votes.json": json.dumps({f"t{t}": x for t, x in LABELS.items()})},
    "counts in an object": {
        "votes.jsonl": lines(
            {"uid": t, "label_counter": {x: each.count(x) for x in each}, "majority_label": each[0]}
            for t, each in LABELS.items()
        )
    },
    "counts beside their total and a majority": {
        "votes.csv": table(
            ",count,good,bad,class,tweet",
            (
                (t, 3, x.count("good"), x.count("bad"), int(x[0] == "bad"), TEXTS[t])
                for t, x in LABELS.items()
            ),
        )
    },
}
