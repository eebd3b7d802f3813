"""Reading a data set's `model_votes.csv`: a row for each task and model."""

from collections import Counter

import numpy as np

from dissent.domain import Corpus, Votes
from dissent.domain.prelabels import PreLabels
from dissent.errors import DissentError
from dissent.files import columns
from dissent.files.columns import column_key
from dissent.files.options import ReadOptions
from dissent.files.table import Column, Table
from dissent.files.votes import numbered, read_column
from dissent.limits import MOST_MODELS

MODEL = ("model", "modelname", "modelversion", "llm", *columns.ANNOTATOR)


def read_prelabels(
    table: Table, corpus: Corpus, question: str, options: ReadOptions, *, is_first: bool
) -> tuple[PreLabels | None, list[str]]:
    """Return a question's pre-labels if the table has any, and what to say of them.

    A model may answer anything, so a label that is off the scale is counted and left out.
    """
    task, model = table.find(columns.TASK), table.find(MODEL)
    label = table.find([column_key(question), *columns.LABEL * is_first])
    if not (task and model):
        raise table.problem("must have the columns task_id, model and label.")
    if label is None:
        return None, []
    models, cells = table.column(model), table.column(label)
    if len(names := sorted(models.names())) > MOST_MODELS:
        raise table.problem(f"names {len(names):,} models in {model!r}; {MOST_MODELS} is the most.")

    def read(spelling: str) -> tuple[str | None, float]:
        try:
            one = Column.of([spelling])
            labels, values = read_column(table, one, range(1), corpus.scale, options)
        except DissentError:
            return None, np.nan
        return labels.of.get(spelling), float(values[0])

    spelt = list(map(read, cells.values))
    value = cells.spread([value for _, value in spelt], float)
    number, who = numbered(table.column(task), corpus.task_ids), numbered(models, names)
    usable = np.flatnonzero(~np.isnan(value) & (number >= 0) & (who >= 0))
    last = list({(number[row], who[row]): row for row in usable.tolist()}.values())
    known = corpus.scale.names(name for name, _ in spelt if name)
    labels = Votes(number[last], who[last], value[last], tuple(names), len(corpus.task_ids), known)
    left_out = Counter(
        {
            "on tasks that the data set lacks": int(np.sum(number < 0)),
            "blank or off the scale": int(np.sum((np.isnan(value) | (who < 0)) & (number >= 0))),
            "replaced by a later row": len(usable) - len(last),
        }
    )
    causes = ", ".join(f"{n:,} {cause}" for cause, n in (+left_out).items())
    notice = (
        f"Read {len(labels):,} model-labelled pre-labels from {table.source}. They inform the "
        "consensus and are never votes; --no-prelabels ignores them."
    ) + f" Left out: {causes}." * bool(causes)
    return PreLabels(labels, np.zeros(labels.n_tasks, dtype=bool)), [notice]
