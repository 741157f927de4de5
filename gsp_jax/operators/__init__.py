"""Dense and sparse matrices behind the one interface that every algorithm uses."""

from gsp_jax.operators.arguments import Matrix, as_operator, as_signal
from gsp_jax.operators.base import Operator
from gsp_jax.operators.faults import Fault, checked
from gsp_jax.operators.sparse import SparseMatrix

__all__ = ["Fault", "Matrix", "Operator", "SparseMatrix", "as_operator", "as_signal", "checked"]
