"""Tables of values per node."""

import itertools
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float

from gsp_jax.io.files import PathLike, decode, naming, read_bytes
from gsp_jax.io.labels import as_text, from_cells
from gsp_jax.io.table import NO_VALUE, NUMBER, Row, Table, find_column, plain

_LABEL_NAMES = ("node", "nodes", "nodeid", "vertex", "id", "label", "name")
_ROW_NUMBERS = re.compile(r"|index|idx|row(number)?|unnamed\d+|level0")


def read_signals(
    path: PathLike,
    nodes: Iterable[Any],
    *,
    columns: str | int | Sequence[str | int] | None = None,
    node_column: str | int | None = None,
    fill: float | None = None,
    ignore_unknown: bool = False,
    sep: str | None = None,
    decimal: str | None = None,
    comments: bool | None = None,
    skip_rows: int = 0,
    encoding: str = "utf-8",
) -> Float[np.ndarray, "n *columns"]:
    """Read a table with a row per node, and return its numbers in the order of `nodes`.

    The first row is a header unless it holds a node's label and values.

    Args:
        path: a CSV, TSV or space-separated file, which may be compressed as `.gz` or `.bz2`.
        nodes: the labels of the graph's rows, as `read_graph` returns them. They are matched as text.
        columns: by name or position; by default all but the labels. A single one, not in a list,
            gives shape `(n,)`.
        node_column: the column of labels; by default the one named node, id, label or name, or
            else the first.
        fill: the value for empty cells and for nodes without a row. By default they are an error.
        ignore_unknown: whether to skip rows whose label is not in `nodes`, instead of raising.
        sep: the character between cells; " " stands for any white space.
        decimal: "." or ",".
        comments: whether lines that start with # or % are comments.
        skip_rows: the number of lines to ignore at the top.
        encoding: of the file.
    """
    known = pd.Index(as_text(nodes), object)
    with naming(path) as path:
        text = decode(read_bytes(path), encoding)
        table = Table(text, sep=sep, decimal=decimal, skip_rows=skip_rows, comments=comments)
        names, first, width, key = _find_layout(table, known, node_column)
        single = isinstance(columns, str | int | np.integer)
        wanted: Any = [columns] if single else columns
        if wanted is None:
            filled = {k for row in table.head[first:] for k, cell in enumerate(row.cells) if cell}
            # Before the labels may stand the row number that pandas and R add.
            named = {
                k
                for k, name in enumerate(names)
                if name and (k > key or not plain(name) or not _ROW_NUMBERS.fullmatch(plain(name)))
            }
            wanted = [
                k
                for k in range(width)
                if k != key and (k in named or (k in filled and (k > key or not names)))
            ]
        positions = [find_column(names, column, width) for column in wanted]
        if not positions or first == len(table.head):
            raise ValueError("It has no values.")
        table.load(first, width, [key], positions)

        (codes,), labels = table.labels([key])
        rows = known.get_indexer(list(map(str, labels)))[codes]
        if (unknown := rows < 0).any() and (unknown.all() or not ignore_unknown):
            table.fail(
                k := np.argmax(unknown),
                f"has the label {str(labels[codes[k]])!r}, which is not one of the nodes "
                f"({', '.join(known[:3])}, ...). Choose the labels with node_column=, or pass "
                "ignore_unknown=True, or skip_rows= for a title.",
            )
        if (repeated := pd.Index(rows).duplicated() & ~unknown).any():
            table.fail(
                np.argmax(repeated), f"is a second row for node {known[rows[repeated][0]]!r}. Keep one."
            )
        table.frame, rows = table.frame[~unknown], rows[~unknown]
        by_name = any(isinstance(column, str) for column in [node_column, *wanted])
        if names and len(rows) < len(known) and not by_name:
            _check_header(table.head[first - 1 :], key, known.delete(rows), ignore_unknown)
        if fill is None and len(rows) < len(known):
            missing = known.delete(rows)
            raise ValueError(
                f"It has no row for node {missing[0]!r} ({len(missing)} in all). Add the rows, or pass fill=."
            )

        signals = np.full((len(known), len(positions)), np.nan)
        advice = "Correct it, or pass fill= for gaps, decimal= for the mark, or columns= to leave it out."
        for signal, position in zip(signals.T, positions, strict=True):
            signal[rows] = table.numbers(position, advice, gaps=fill is not None)
    if fill is not None:
        signals[np.isnan(signals)] = fill
    return signals[:, 0] if single else signals


def _find_layout(table: Table, known: pd.Index, node_column: Any) -> tuple[list[str], int, int, int]:
    """Return the columns' names, the first row of values, the width, and the column of labels."""
    rows = [row.cells for row in table.head]
    if (first := next((k for k, cells in enumerate(rows) if len(cells) > 1), None)) is None:
        raise ValueError("It needs a column of labels and a column of values. If it has them, pass sep=.")
    top, width = rows[first], max(map(len, rows))
    key = (
        _find_labels(table.head[first:], known)
        if node_column is None
        else find_column(top, node_column, width)
    )
    label = from_cells(top[key : key + 1] or [""])[0]
    values = top[:key] + top[key + 1 :]
    has_values = any(NUMBER.match(cell) or cell.lower() in NO_VALUE for cell in values)
    if label in known and has_values and not isinstance(node_column, str):
        return [], first, width, key
    return top, first + 1, len(top), key


def _check_header(head: list[Row], key: int, missing: pd.Index, ignore_unknown: bool) -> None:
    """Refuse a header that may be the mistyped row of a node that has none."""
    line, top = head[0]
    name = "".join(top[key : key + 1])
    numeric = {k for row in head[1:] for k, cell in enumerate(row.cells) if NUMBER.fullmatch(cell)} - {key}
    values = [cell for k, cell in enumerate(top) if k in numeric]
    like_values = values and all(NUMBER.fullmatch(cell) or cell.lower() in NO_VALUE for cell in values)
    usual = plain(name) in _LABEL_NAMES or _ROW_NUMBERS.fullmatch(plain(name))
    if from_cells([name])[0] in missing or (like_values and not usual and not ignore_unknown):
        raise ValueError(
            f"Line {line}, {top}, may be a header or a mistyped row, and node {missing[0]!r} has no row. "
            f"Correct it, or pass node_column={name!r} if it is a header."
        )


def _find_labels(head: list[Row], known: pd.Index) -> int:
    rows = [row.cells for row in head]
    columns = list(itertools.zip_longest(*rows, fillvalue=""))
    labels = set(known)
    matches = [len(labels.intersection(column[1:])) for column in columns]
    if named := [k for usual in _LABEL_NAMES for k, name in enumerate(rows[0]) if plain(name) == usual]:
        return max(named, key=matches.__getitem__)
    key = next(k for k, column in enumerate(columns) if any(column))
    # The first column may be mere row numbers, which can pass for labels.
    name, *cells = columns[key]
    counts = any(cells == [str(start + k) for k in range(len(cells))] for start in (0, 1))
    if _ROW_NUMBERS.fullmatch(plain(name)) and all(map(str.isdigit, cells)):
        rivals = [k for k in range(key + 1, len(columns)) if 2 * matches[k] > len(cells)]
    elif not name or (counts and name not in labels):
        rivals = [k for k in range(key + 1, len(columns)) if matches[k] == len(cells)]
    else:
        rivals = []
    if rivals and len(cells) > 1 and len(columns) > key + 2:
        raise ValueError(
            f"Line {head[0].line} starts with the column {name!r}, which may only number the rows, and "
            f"{columns[rivals[0]][0]!r} holds labels too. Choose one with node_column=."
        )
    return key
