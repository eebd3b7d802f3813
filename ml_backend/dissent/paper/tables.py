"""Tables of texts with their rates of disagreement, like those released with the paper."""

from pathlib import Path

import numpy as np

from dissent.choices import Target
from dissent.domain import as_number
from dissent.files import columns
from dissent.files.content import content_fields
from dissent.files.formats import read_table
from dissent.files.options import ReadOptions
from dissent.files.shapes.sources import member
from dissent.files.table import Table
from dissent.paper.examples import Examples

RATE, BINARY = ("disagreementrate",), ("binarydisagreement",)


def holds_rates(source: Path | Table) -> bool:
    """Say whether a table, or a folder, has rates in place of votes."""
    if isinstance(source, Path):
        return member(source, "train").is_file() and not member(source, "votes").is_file()
    return bool(source.find((*RATE, *BINARY))) and not source.find(columns.ANNOTATOR)


def read_rates(source: Path | Table, options: ReadOptions, target: Target) -> Examples:
    """Read one table, or a folder of tables named train, validation and test."""
    if isinstance(source, Table):
        return _read(source, options, target, test=False)
    paths = {name: member(source, name) for name in ("train", "validation", "test")}
    parts = [
        _read(read_table(path), options, target, test=name == "test")
        for name, path in paths.items()
        if path.is_file()
    ]
    texts = [texts for part in parts for texts in part.texts]
    rates, test = (np.concatenate([getattr(p, name) for p in parts]) for name in ("rates", "test"))
    return Examples(parts[0].fields, texts, [()] * len(texts), rates, test)


def _read(table: Table, options: ReadOptions, target: Target, *, test: bool) -> Examples:
    name = table.find(RATE) or (table.find(BINARY) if target is Target.BINARY else None)
    if name is None:
        raise table.problem("needs disagreement_rate, or binary_disagreement and --target binary.")
    rates = []
    for row, cell in enumerate(table.column(name)):
        rate = as_number(cell.replace(",", "."))
        if rate is None or not -1e-9 <= rate <= 1 + 1e-9:
            raise table.fault(row, f"its {name!r} is {cell!r}, and must be a number from 0 to 1.")
        rates.append(round(rate, 9))
    fields, is_test = content_fields(table, options), np.full(len(rates), test)
    if split := table.find(columns.SPLIT):
        is_test |= np.array(
            [cell.strip().casefold() == "test" for cell in table.column(split)], bool
        )
    texts = list(zip(*(table.column(field) for field in fields), strict=True))
    return Examples(fields, texts, [()] * len(texts), np.array(rates), is_test)
