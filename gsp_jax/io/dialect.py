"""Splitting the first lines of a table, to see how it was saved."""

import csv
import re
from collections.abc import Iterator
from typing import Any


def lines_of(text: str) -> Iterator[str]:
    """Yield lines with their ends, without copying the rest of the text."""
    return (match[0] for match in re.finditer(r".*\n|.+", text))


def reader(lines: Any, sep: str) -> Any:
    """Return a `csv.reader` that splits as pandas will."""
    if sep == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=sep, skipinitialspace=True)


def split(line: str, sep: str) -> list[str]:
    """Return the cells of one line."""
    return next(reader([line[: csv.field_size_limit() // 2]], sep))


def find_separator(lines: list[str]) -> str:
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
