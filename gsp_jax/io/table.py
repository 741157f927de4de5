"""Delimited text: finding its dialect for pandas, and the line to blame for an error."""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd

from gsp_jax.io.bulk import categorize, has_padding
from gsp_jax.io.dialect import find_separator, lines_of, reader, split
from gsp_jax.io.labels import from_cells
from gsp_jax.operators.numerics import float_dtype

NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")

_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3}){2}")
_HEAD_LINES = 200
_SHORT_LABEL = 64
# Before 3.1, pandas gets the last bit of a float64 right only on request.
_EXACT = {"float_precision": "round_trip"} if pd.__version__.startswith(("2.", "3.0.")) else {}
NO_VALUE = ("", "na", "nan", "n/a", "#n/a", "null", "none")
# An empty label, one with a line break, a long id that a spreadsheet rounded, or several numbers.
BAD_LABEL = re.compile(r"|.*\n.*|\d[.,]\d+[eE]\+\d+|\d+[\t ]+\d+([\t ]+\d+)?|\d+[,;]", re.DOTALL)


class Row(NamedTuple):
    """A line's number from 1, and its stripped cells up to the last that holds anything."""

    line: int
    cells: list[str]


def plain(name: Any) -> str:
    """Return a column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", str(name).casefold())


class Table:
    """A text file of rows. Look at `head` to find the header, then `load` the rest."""

    def __init__(
        self, text: str, *, sep: str | None, decimal: str | None, skip_rows: int, comments: bool | None
    ) -> None:
        if decimal not in (None, ".", ","):
            raise ValueError(f'decimal must be "." or ",", not {decimal!r}.')
        if sep is not None and len(sep) != 1:
            raise ValueError(f'sep must be one character, or " " for any white space, not {sep!r}.')
        # What is skipped is blanked, and a line 0 is added, so that every line keeps its number.
        rest = text.split("\n", skip_rows)[skip_rows:]
        self.text = "\n" * (skip_rows + 1) + "".join(rest)
        lines = list(itertools.islice(filter(str.strip, lines_of(self.text)), _HEAD_LINES))
        lines = [line for line in lines if line.lstrip()[0] not in "#%"] or lines
        self.sep, self.decimal = sep or find_separator(lines), decimal
        self.comments: dict[int, str] = {}
        if comments is not False and lines:
            self._blank_comments(lines, certain=bool(comments))
        rows = (row for row in self._rows(1) if row.cells)
        self.head = list(itertools.islice(rows, _HEAD_LINES))

    def _blank_comments(self, lines: list[str], *, certain: bool) -> None:
        widths = {len(split(line, self.sep)) for line in lines}
        widths = widths - {1} or widths
        first_row = self.text.find("\n" + lines[0])

        def blank(match: re.Match[str]) -> str:
            line, above = match[0].strip(), match.start() < first_row
            width = len(split(line, self.sep))
            if re.match(r"[#%]+(\s|$)", line):
                may_be_row = width in widths and not above and self.sep != " "
            else:
                # A row may leave cells out or have some to spare, but prose has any number of words.
                may_be_row = width > 1 and (width <= max(widths) or not (above or self.sep == " "))
            doubtful = may_be_row and not certain
            number = self.text.count("\n", 0, match.start() + 1) if above or doubtful else 0
            if doubtful:
                raise ValueError(
                    f"Line {number}, {line!r}, may be a comment or a row. Pass comments=True or False."
                )
            if above:
                self.comments[number] = line.lstrip("#% \t")
            return "\n"

        if "#" in self.text or "%" in self.text:
            self.text = re.sub(r"\n[ \t]*[#%].*", blank, self.text)

    def _rows(self, start: int) -> Iterator[Row]:
        """Split the lines that pandas does not skip. This is too slow for more than the head or an error."""
        lines = itertools.islice(lines_of(self.text), start, None)
        rows, end = reader(lines, self.sep), 0
        try:
            for cells in rows:
                line, end = start + end, rows.line_num
                if len(cells) > 1 or "".join(cells).strip(" \t"):
                    cells = [cell.strip() for cell in cells]
                    while cells and not cells[-1]:
                        cells.pop()
                    yield Row(line, cells)
        except csv.Error as error:
            raise ValueError(
                f"Line {start + end} is too long, or opens a quote that is not closed."
            ) from error

    def load(self, first: int, width: int, labels: Sequence[int], numbers: Sequence[int]) -> None:
        """Parse from `head[first]` on into `frame`, given the columns that hold labels and numbers."""
        self.start, data = self.head[first].line, self.text.encode()
        offset = sum(len(line.encode()) for line in itertools.islice(lines_of(self.text), self.start))
        # pandas would take the surplus cells of its first row for an index.
        cells = next(reader(itertools.islice(lines_of(self.text), self.start, None), self.sep))

        # pandas converts numbers fast, but must not see those whose mark is in doubt.
        self.points_may_group = self.sep == ";" or (self.decimal is None and self._suggests_decimal_commas())
        marked = dict.fromkeys(numbers if self.decimal == "," or self.points_may_group else (), object)

        def parse(label_dtype: Any) -> pd.DataFrame:
            (stream := io.BytesIO(data)).seek(offset)
            return pd.read_csv(
                stream,
                sep=r"\s+" if self.sep == " " else self.sep,
                names=range(max(width, len(cells))),
                dtype=marked | dict.fromkeys(labels if label_dtype else (), label_dtype),
                skipinitialspace=True,
                na_filter=False,
                low_memory=False,
                **(_EXACT if float_dtype() == np.float64 else {}),
            )

        try:
            frame = self._parse_quickly(parse, first, labels, data)
            frame = parse(object) if frame is None else frame
        except pd.errors.ParserError as error:
            self._check_width(width)
            line = max(row.line for row in self._rows(self.start))
            raise ValueError(f"Line {line} opens a quote, or the rows differ in length.") from error
        if any((frame[c].astype(str).str.strip() != "").any() for c in frame.columns[width:]):
            self._check_width(width)
        if frame[labels[0]].dtype == object:
            suspects = frame[frame[labels[0]].to_numpy() == ""]
            frame = frame.drop(suspects.index[suspects.isin(["", "\t"]).all(axis=1)])
        self.frame = frame

    def _suggests_decimal_commas(self) -> bool:
        """Look in every column, wanted or not, for a number like 1,5 or 1.234.567."""
        if any(_GROUPED.fullmatch(cell) for row in self.head for cell in row.cells):
            return True
        end = '"' if self.sep == "," else rf'["\s{re.escape(self.sep)}]|$'
        if self.sep == "," and '"' not in self.text:
            return False
        return bool(re.search(rf",(?<=\d,)\d+([eE][-+]?\d+)?({end})", self.text))

    def _parse_quickly(self, parse: Any, first: int, labels: Sequence[int], data: bytes) -> Any:
        """Parse the labels as integers or short bytes, as the head suggests. None if that would alter any."""
        sample = [row.cells[c] for row in self.head[first:] for c in labels if c < len(row.cells)]
        if all(map(str.isdigit, sample)) and not has_padding(data):
            frame = parse(None)
            return frame if all(frame[c].dtype.kind == "i" for c in labels) else None
        size = max((len(label.encode()) for label in sample), default=0) // 8 * 8 + 8
        if size > _SHORT_LABEL:
            return None
        frame = parse(dtype := f"S{size + 8}")
        if (columns := categorize([frame.pop(c).to_numpy(dtype) for c in labels])) is None:
            return None
        return frame.join(pd.DataFrame(dict(zip(labels, columns, strict=True)))).sort_index(axis=1)

    def _check_width(self, width: int) -> None:
        for line, cells in self._rows(self.start):
            if len(cells) > width:
                raise ValueError(
                    f"Line {line} has {len(cells)} cells where {width} are expected. Quote any cell with "
                    f"{self.sep!r} in it, such as a decimal comma; or pass sep=, or skip_rows= for a title."
                )

    def fail(self, position: Any, problem: str) -> NoReturn:
        """Raise an error about a row of `frame`."""
        row = next(itertools.islice(self._rows(self.start), self.frame.index[position], None))
        raise ValueError(f"Line {row.line} {problem}")

    def labels(self, columns: Sequence[int]) -> tuple[np.ndarray, np.ndarray | list[str]]:
        """Return a code per column and row, and the label of each code. Labels may repeat."""
        cells = [self.frame[column] for column in columns]
        if isinstance(cells[0].dtype, pd.CategoricalDtype):
            codes, distinct = np.stack([c.cat.codes for c in cells]), cells[0].cat.categories.to_numpy()
        else:
            codes, distinct = pd.factorize(np.concatenate(cells))
            codes = codes.reshape(len(columns), -1)
        if distinct.dtype.kind == "i":
            return codes, distinct
        labels = from_cells(distinct)
        if bad := [code for code, label in enumerate(labels) if BAD_LABEL.fullmatch(label)]:
            row, column = np.argwhere(np.isin(codes.T, bad))[0]
            label = labels[codes[column, row]]
            self.fail(
                row,
                f"has {repr(label[:60]) if label else 'nothing'} where a node's label should be. "
                "Pass skip_rows= for a title, or sep=; or fill in a missing label, close an open quote, "
                "or export ids in full.",
            )
        return codes, labels

    def numbers(self, column: int, advice: str, *, gaps: bool = False) -> np.ndarray:
        """Return a column as finite floats, with NaN for cells without a value if `gaps` are allowed."""
        cells = self.frame[column]
        if cells.dtype.kind in "iuf":
            values = cells.to_numpy(float)
            bad = ~np.isfinite(values)
        else:
            codes, distinct = pd.factorize(cells)
            text = [str(cell).strip().replace("\N{MINUS SIGN}", "-") for cell in distinct]
            mark = self.decimal or self._decimal_mark(text, codes)
            values = np.array([_to_float(cell, mark) for cell in text], float)[codes]
            empty = np.array([gaps and cell.lower() in NO_VALUE for cell in text], bool)
            bad = ~np.isfinite(values) & ~empty[codes]
        if bad.any():
            cell = str(cells.iloc[row := np.argmax(bad)])
            self.fail(row, f"has {cell!r} where a finite number should be. {advice}")
        return values

    def _decimal_mark(self, text: list[str], codes: np.ndarray) -> str:
        mark = "," if any("." not in cell[cell.rfind(",") :] for cell in text if "," in cell) else "."
        if mark == "." and not self.points_may_group:
            return mark
        marked = [code for code, cell in enumerate(text) if mark in cell and NUMBER.fullmatch(cell)]
        if marked and all(re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", text[code]) for code in marked):
            self.fail(
                np.argmax(codes == marked[0]),
                f"has {text[marked[0]]!r}, where {mark!r} may mark decimals or thousands. "
                'Pass decimal="," or decimal=".".',
            )
        return mark if marked else "."


def find_column(names: list[str], wanted: Any, width: int) -> int:
    """Return the position of a column given by position, or by its name in any case."""
    if isinstance(wanted, int | np.integer) and 0 <= wanted < width:
        return int(wanted)
    for spell in (str, plain) if isinstance(wanted, str) else ():
        if len(found := [k for k, name in enumerate(names) if spell(name) == spell(wanted)]) == 1:
            return found[0]
    raise ValueError(f"There is no single column {wanted!r}. Choose from {names or list(range(width))}.")


def _to_float(cell: str, mark: str) -> float:
    other = "." if mark == "," else ","
    if other in cell:
        if not re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}([{other}]\d{{3}})+([{mark}]\d*)?", cell):
            return np.nan
        cell = cell.replace(other, "")
    try:
        return np.nan if "_" in cell else float(cell.replace(mark, "."))
    except ValueError:
        return np.nan
