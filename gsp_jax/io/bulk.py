"""Handling millions of labels without making a Python string of each."""

import numpy as np
import pandas as pd

_BLOCK = 1 << 17


def has_padding(data: bytes) -> bool:
    """Tell whether any cell starts like 007 or +7, which as a label is not the number 7."""
    # Blocks keep the masks in the cache.
    for start in range(0, len(data), _BLOCK):
        block = np.frombuffer(data[start : start + _BLOCK + 2], np.uint8)
        digit = block - ord("0") < 10
        inside = digit | (block == ord(".")) | (block | 32 == ord("e"))
        if (~inside[:-2] & ((block == ord("0")) | (block == ord("+")))[1:-1] & digit[2:]).any():
            return True
    return False


def categorize(columns: list[np.ndarray]) -> list[pd.Categorical] | None:
    """Give columns of UTF-8 bytes, a multiple of eight wide, one set of categories.

    Return None if a cell is empty or may have been cut off, or if two cells share a hash.
    """
    blocks = [column[k : k + _BLOCK] for column in columns for k in range(0, len(column), _BLOCK)]
    codes, hashes = pd.factorize(np.concatenate([_hash(block) for block in blocks]), size_hint=_BLOCK)
    distinct, parts = np.empty(len(hashes), columns[0].dtype), np.split(codes, len(columns))
    for part, column in zip(parts, columns, strict=True):
        distinct[part] = column
    lengths = np.strings.str_len(distinct)
    if lengths.min() == 0 or lengths.max() == distinct.itemsize:
        return None
    for part, block in zip(np.split(codes, np.cumsum([len(b) for b in blocks])[:-1]), blocks, strict=True):
        if distinct.take(part).tobytes() != block.tobytes():
            return None
    dtype = pd.CategoricalDtype(pd.Index([cell.decode() for cell in distinct.tolist()], object))
    return [pd.Categorical.from_codes(part, dtype=dtype, validate=False) for part in parts]


def _hash(cells: np.ndarray) -> np.ndarray:
    hashes = np.zeros(len(cells), np.uint64)
    for word in np.ascontiguousarray(cells).view(np.uint64).reshape(len(cells), -1).T:
        hashes = pd.util.hash_array(hashes ^ word)
    return hashes
