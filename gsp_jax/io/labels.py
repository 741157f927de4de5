"""Node labels, which files hold as text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+@-]")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,19}")


def _spell(label: Any) -> str:
    """Give accented letters one spelling, since some systems split them into two characters."""
    return unicodedata.normalize("NFC", str(label))


def as_text(nodes: Iterable[Any]) -> list[str]:
    """Return each of a user's labels as a file spells it."""
    if isinstance(nodes, str) or not isinstance(nodes, Iterable):
        raise ValueError(f"nodes must hold one label per node, not {nodes!r}.")
    labels = [_spell(node) for node in (nodes.tolist() if hasattr(nodes, "tolist") else nodes)]
    if len(set(labels)) < len(labels):
        raise ValueError(f"Two nodes are labelled {Counter(labels).most_common(1)[0][0]!r}.")
    return labels


def from_text(labels: list[str]) -> np.ndarray:
    """Return 64-bit integers if that keeps every label's spelling, and otherwise strings."""
    if all(map(_INTEGER.fullmatch, labels)):
        values = list(map(int, labels))
        for dtype in (np.int64, np.uint64):
            if (
                np.iinfo(dtype).min <= min(values, default=0)
                and max(values, default=0) <= np.iinfo(dtype).max
            ):
                return np.array(values, dtype)
    return np.array(labels, object)


def to_cell(label: str) -> str:
    """Keep a spreadsheet from running a label as a formula."""
    return "'" + label if _FORMULA.match(label) and not _INTEGER.fullmatch(label) else label


def from_cells(cells: Iterable[Any]) -> list[str]:
    """Undo `to_cell`, padding, and the ".0" that whole numbers get in a column of floats."""
    labels = [_spell(cell).strip() for cell in cells]
    if all(_INTEGER.fullmatch(label.removesuffix(".0")) for label in labels):
        return [label.removesuffix(".0") for label in labels]
    return [label[1:] if label[:1] == "'" and _FORMULA.match(label) else label for label in labels]
