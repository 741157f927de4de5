"""Opening files, compressed or not."""

import bz2
import contextlib
import gzip
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}
_FORMATS = ("csv", "tsv", "txt", "mtx", "npz", "graphml", "gml")
_EDGE_LIST_SUFFIXES = ("", "dat", "edgelist", "edges", "el")


def format_of(path: Path, format: str | None) -> str:
    """Return the format that was asked for, or else the one that the file's name implies."""
    if format is None:
        format = (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix
    name = format.lower().removeprefix(".")
    if name not in _FORMATS + _EDGE_LIST_SUFFIXES:
        raise ValueError(
            f"{format!r} is not a known format. Save a spreadsheet as CSV, or pass format= "
            f"with one of: {', '.join(_FORMATS)}."
        )
    return name if name in _FORMATS else "txt"


def _open(path: Path, mode: str) -> IO[bytes]:
    return _OPENERS.get(path.suffix.lower(), open)(path, mode)


def read_bytes(path: Path) -> bytes:
    """Return the file's contents, decompressed."""
    try:
        with _open(path, "rb") as file:
            return file.read()
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"It cannot be decompressed: {error}.") from error


def decode(data: bytes, encoding: str) -> str:
    """Return text without a byte-order mark, and with one kind of line end."""
    advice = 'Save it as UTF-8 text, or pass encoding=, such as "cp1252" or "utf-16".'
    try:
        text = data.decode(encoding).lstrip("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"Line {line} is not {encoding} text. {advice}") from error
    if "\0" in text:
        raise ValueError(f"It has null bytes, so it is not {encoding} text. {advice}")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


@contextlib.contextmanager
def naming(path: PathLike) -> Iterator[Path]:
    """Put the file's name before the message of any `ValueError`."""
    try:
        yield Path(path).expanduser()
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[tuple[Path, IO[bytes]]]:
    """Give a draft and its stream. The draft takes the place of `path` only if all goes well."""
    target = path.resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: there is no folder {target.parent}.")
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        with _open(draft := Path(folder, path.name), "wb") as file:
            yield draft, file
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
