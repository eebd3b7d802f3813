"""The names that people give to the columns of a table of votes."""

import re


def column_key(name: str) -> str:
    """Return a name without its case, spaces and punctuation: `Task ID` is `taskid`."""
    return re.sub(r"[\W_]+", "", name.casefold())


def _names(words: str, *suffixes: str) -> tuple[str, ...]:
    """Return names in order of preference: each word with each suffix, then alone."""
    return tuple(word + suffix for word in words.split() for suffix in (*suffixes, ""))


TASK = (
    *_names("task item", "id", "no"),
    *_names("unit instance example sample document doc subject question hit case target", "id"),
    *("textid", "postid", "commentid", "tweetid", "sentenceid", "id"),
)
ANNOTATOR = (
    *_names("annotator worker rater coder judge labeler labeller user", "id", "name", "email"),
    *_names("reviewer contributor participant observer", "id"),
    "completedby",
)
LABEL = _names(
    "label answer rating vote annotation response choice judgment judgement score code category "
    "class value"
)
COUNT = _names("count counts votes n nvotes numvotes votecount frequency freq")
TEXT = _names("text sentence tweet post content utterance review message body comment")
COMMENT = _names("comment comments note notes reason rationale explanation dissentwhy")
CONTEXT = ("context",)
SPLIT = ("split",)
TIME = _names("updatedat timestamp createdat submittedat submittime datetime date time")
SECONDS = _names("leadtime worktimeinseconds seconds duration timespent")
TRUTH = ("isgroundtruth", "groundtruth")
GOLD = _names("gold goldlabel truelabel truth")
EXPORT = ("annotationid",)
"""Marks a table as one of Label Studio's exports."""
NOT_ANNOTATORS = (
    *TEXT,
    *CONTEXT,
    *SPLIT,
    *TIME,
    *SECONDS,
    *TRUTH,
    *GOLD,
    *_names("majority consensus final adjudicated resolved expected predicted prediction", "label"),
    *_names("mean average median total agreement disagreement confidence difficulty notes note"),
    *_names("batch round phase wave fold source topic domain language length comments", "id"),
)
"""Columns of a wide table that hold something else."""
NOT_QUESTIONS = (
    *TEXT,
    *COMMENT,
    *TIME,
    *SECONDS,
    *TRUTH,
    *GOLD,
    *ANNOTATOR,
    *LABEL,
    *EXPORT,
    *_names("confidence difficulty batch round phase wave question", "id"),
)
"""Columns of a long table that can differ between a task's votes, and yet ask nothing more."""
KNOWN = frozenset((*TASK, *ANNOTATOR, *LABEL, *TEXT, *EXPORT))

GAPS = frozenset(("na", "#n/a", "<na>", "nan", "null", "\\n"))
"""What programs write for no value. These are no vote, unless they are declared as labels."""
MISSING = GAPS | {"n/a", "none", "-", "?", "."}
"""The others may be real answers, unless a declared or numeric scale lacks them."""


def known_answer_keys(given: str | None, question: str, *, is_first: bool) -> list[str]:
    """Return the names that a question's known answers may have. Only the first's can be bare.

    >>> known_answer_keys("Right", "safety", is_first=False)
    ['rightsafety', 'safetyright']
    """
    bare, name = [column_key(given)] if given else [*GOLD, *TRUTH], column_key(question)
    return [key for word in bare for key in (word + name, name + word)] + bare * is_first
