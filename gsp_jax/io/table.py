"""Delimited text: finding its dialect for pandas, and the line to blame for an error."""

import csv
import io
import itertools
import re
import statistics
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd

from gsp_jax.io.labels import from_cells

NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")

_HEAD_LINES = 200
_BLOCK = 1 << 17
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
        lines = list(itertools.islice(filter(str.strip, _lines(self.text)), _HEAD_LINES))
        lines = [line for line in lines if line.lstrip()[0] not in "#%"] or lines
        self.sep, self.decimal = sep or _separator(lines), decimal
        self.comments: list[str] = []
        if comments is not False and lines:
            self._blank_comments(lines, certain=bool(comments))
        rows = (row for row in self._rows(1) if row.cells)
        self.head = list(itertools.islice(rows, _HEAD_LINES))

    def _blank_comments(self, lines: list[str], *, certain: bool) -> None:
        width = statistics.mode(len(_split(line, self.sep)) for line in lines)
        first_row = self.text.find("\n" + lines[0])

        def blank(match: re.Match[str]) -> str:
            line, above = match[0].strip(), match.start() < first_row
            spaced = re.match(r"[#%]+(\s|$)", line) and (above or self.sep == " ")
            if not (certain or spaced or len(_split(line, self.sep)) != width):
                number = self.text.count("\n", 0, match.start() + 1)
                raise ValueError(
                    f"Line {number}, {line!r}, may be a comment or a row. Pass comments=True or False."
                )
            if above:
                self.comments.append(line.lstrip("#% \t"))
            return "\n"

        if "#" in self.text or "%" in self.text:
            self.text = re.sub(r"\n[ \t]*[#%].*", blank, self.text)

    def _rows(self, start: int) -> Iterator[Row]:
        """Split the lines that pandas does not skip. This is too slow for more than the head or an error."""
        lines = itertools.islice(_lines(self.text), start, None)
        reader, end = _reader(lines, self.sep), 0
        try:
            for cells in reader:
                line, end = start + end, reader.line_num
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
        offset = sum(len(line.encode()) for line in itertools.islice(_lines(self.text), self.start))
        # pandas would take the surplus cells of its first row for an index.
        cells = next(_reader(itertools.islice(_lines(self.text), self.start, None), self.sep))

        def parse(as_text: Sequence[int]) -> pd.DataFrame:
            (stream := io.BytesIO(data)).seek(offset)
            return pd.read_csv(
                stream,
                sep=r"\s+" if self.sep == " " else self.sep,
                names=range(max(width, len(cells))),
                dtype=dict.fromkeys(as_text, object),
                skipinitialspace=True,
                na_filter=False,
                low_memory=False,
            )

        # Let pandas convert numbers, which is fast, unless it may change a label or misread a mark.
        marked = [*numbers] if self.decimal == "," or self.sep == ";" else []
        ids = all("".join(cells[c : c + 1]).strip().isdigit() for c in labels) and not _has_padding(data)
        try:
            frame = parse(marked) if ids else None
            if frame is None or any(frame[column].dtype.kind != "i" for column in labels):
                frame = parse([*marked, *labels])
        except pd.errors.ParserError as error:
            self._check_width(width)
            line = max(row.line for row in self._rows(self.start))
            raise ValueError(f"Line {line} opens a quote, or the rows differ in length.") from error
        if any((frame[c].astype(str).str.strip() != "").any() for c in frame.columns[width:]):
            self._check_width(width)
        if all(dtype.kind == "O" for dtype in frame.dtypes):
            suspects = frame[frame[labels[0]].to_numpy() == ""]
            frame = frame.drop(suspects.index[suspects.isin(["", "\t"]).all(axis=1)])
        self.frame = frame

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
        cells = [self.frame[column].to_numpy() for column in columns]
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
        if mark == "." and self.sep != ";":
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


def _lines(text: str) -> Iterator[str]:
    return (match[0] for match in re.finditer(r".*\n|.+", text))


def _reader(lines: Any, sep: str) -> Any:
    if sep == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=sep, skipinitialspace=True)


def _split(line: str, sep: str) -> list[str]:
    return next(_reader([line[: csv.field_size_limit() // 2]], sep))


def _separator(lines: list[str]) -> str:
    """Return the one separator that splits most of the lines."""
    bare = [re.sub(r'"[^"]*"', "q", line).strip("\n") for line in lines]
    fits = [sep for sep in "\t;|," if 2 * sum(sep in line for line in bare) >= max(len(bare), 1)]
    if len(fits) > 1:
        fits = [sep for sep in fits if sep in bare[0]] or fits
    if len(fits) > 1 and not any(re.search(r"(?<!\d),|,(?!\d)", line) for line in bare):
        fits = [sep for sep in fits if sep != ","]
    if fits == [","] and all(
        re.fullmatch(r"([^\s,]+\s+){2,}[^\s,]+|([^\s,]+\s+){2,}-?\d+,\d+", x) for x in bare
    ):
        fits.append(" ")
    if len(fits) > 1:
        raise ValueError(f"The cells of {lines[0].strip()!r} may be separated by any of {fits}. Pass sep=.")
    return fits[0] if fits else " "


def _has_padding(data: bytes) -> bool:
    """Tell whether any cell starts like 007 or +7, which as a label is not the number 7."""
    # Blocks keep the masks in the cache.
    for start in range(0, len(data), _BLOCK):
        block = np.frombuffer(data[start : start + _BLOCK + 2], np.uint8)
        digit = block - ord("0") < 10
        inside = digit | (block == ord(".")) | (block | 32 == ord("e"))
        if (~inside[:-2] & ((block == ord("0")) | (block == ord("+")))[1:-1] & digit[2:]).any():
            return True
    return False
