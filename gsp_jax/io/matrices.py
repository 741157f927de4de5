"""Matrix Market and SciPy's `.npz`. Both declare their size, which is checked first."""

import codecs
import io
import math
import re
import zipfile
import zlib
from typing import IO, Any

import numpy as np
import scipy.io
import scipy.sparse

from gsp_jax.operators import SparseMatrix
from gsp_jax.operators.packing import require_size


def read_matrix_market(data: bytes, max_nodes: int) -> Any:
    """Return the matrix as SciPy reads it."""
    data = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n") + b"\n"
    try:
        rows, columns, entries, layout, field, symmetry = scipy.io.mminfo(io.BytesIO(data))
    except (ValueError, OverflowError) as error:
        raise ValueError(f"Its Matrix Market header is unreadable, or not ASCII. {error}") from error
    _check_shape((rows, columns), max_nodes)
    require_size(entries, "entries")
    if entries > 2 * len(data):
        raise ValueError(
            f"It declares {entries:,} entries but has only {len(data):,} bytes, so it is cut short."
        )
    _check_lines(data, layout == "coordinate", field)
    try:
        matrix = scipy.io.mmread(io.BytesIO(data), spmatrix=False)
    except OverflowError as error:
        raise ValueError(str(error)) from error
    if layout == "coordinate" and symmetry != "general":
        # SciPy appends each entry's mirror image, which would double an edge that is listed both ways.
        row, column = (axis[:entries].astype(np.int64) for axis in matrix.coords)
        below, above = (row * rows + column)[row > column], (column * rows + row)[row < column]
        if len(above) and np.isin(above, below).any():
            raise ValueError(f"It is declared {symmetry} but lists an edge both ways. Declare it general.")
    return matrix


def _check_lines(data: bytes, indexed: bool, field: str) -> None:
    """Refuse what SciPy would skip: it reads 0,5 and 0.5D3 as far as it can, and ignores the rest."""
    real = rb"[-+]?+(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?+\d++)?+"
    values = {"pattern": [], "complex": [real, real], "real": [real], "double": [real]}
    cells = [rb"\d++"] * 2 * indexed + values.get(field, [rb"[-+]?+\d++"])
    header, entry = rb"(?:\s*+%.*+)*+\s*+.*+\n", rb"[ \t]++".join(cells)
    match = re.match(rb"%b(?:\s*+%b[ \t]*+\n)*+\s*+" % (header, entry), data)
    if match and (end := match.end()) < len(data):
        line, text = data.count(b"\n", 0, end) + 1, data[end : end + 80].partition(b"\n")[0]
        raise ValueError(
            f"Line {line}, {text.decode(errors='replace')!r}, is not an entry of a {field} matrix, which is "
            f"{len(cells)} numbers between spaces, with a point for any decimals."
        )


def read_npz(data: bytes, max_nodes: int) -> Any:
    """Return the matrix that `scipy.sparse.save_npz` wrote."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if not {"format.npy", "shape.npy"}.issubset(names := archive.namelist()):
                raise ValueError(f"It holds {names}, not a matrix from scipy.sparse.save_npz.")
            for member in archive.infolist():
                _check_array(archive, member)
        with np.load(io.BytesIO(data)) as arrays:
            _check_shape(tuple(arrays["shape"].tolist()), max_nodes)
        matrix = scipy.sparse.load_npz(io.BytesIO(data))
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError) as error:
        raise ValueError(f"It is damaged, or not an .npz file: {error}.") from error
    if hasattr(matrix, "check_format"):
        matrix.check_format()
    return matrix


def _check_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
    with archive.open(member) as file:
        old = np.lib.format.read_magic(file) == (1, 0)
        read_header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
        shape, _, dtype = read_header(file)
    if math.prod(shape) * dtype.itemsize > member.file_size:
        raise ValueError(f"{member.filename} declares the shape {shape} but is cut short.")
    require_size(math.prod(shape), "entries")


def _check_shape(shape: tuple[int, ...], max_nodes: int) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise ValueError(f"Its shape is {shape}, but an adjacency matrix is square. Read it with SciPy.")
    if shape[0] > max_nodes:
        raise ValueError(
            f"It declares {shape[0]:,} nodes, over the limit of {max_nodes:,}. Raise max_nodes= to read it."
        )


def write_matrix(file: IO[bytes], A: SparseMatrix, format: str) -> None:
    """Write `A` as "mtx" or "npz"."""
    # Both writers may seek, which a compressed stream cannot.
    matrix, buffer = A.to_scipy(), io.BytesIO()
    if format == "npz":
        scipy.sparse.save_npz(buffer, matrix)
    else:
        symmetry = "general" if A.directed else "hermitian" if matrix.dtype.kind == "c" else "symmetric"
        scipy.io.mmwrite(buffer, matrix, symmetry=symmetry)
    file.write(buffer.getbuffer())
