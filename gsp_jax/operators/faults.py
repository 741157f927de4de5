"""Bad values raise where they are concrete and become NaN where a trace hides them."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, ParamSpec

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike

from gsp_jax.operators.base import Operator
from gsp_jax.operators.numerics import concrete

P = ParamSpec("P")


class Fault(NamedTuple):
    """A condition on values, and what to say if it holds. `{}` in the message shows `value`."""

    found: ArrayLike
    message: str
    value: ArrayLike = 0.0


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class _Report:
    """The index of the first fault found (-1 for none) and its value, in one array."""

    first: Array
    messages: tuple[str, ...] = dataclasses.field(metadata={"static": True})


def checked(
    core: Callable[P, tuple[Any, Sequence[Fault]]],
) -> Callable[P, Any]:
    """Compile a core that returns `(result, faults)` into a function that returns the result.

    The first fault found raises `ValueError`. Under a trace it turns the result's floats into NaN
    and its integers into -1. Keyword-only arguments are static. A result that is an operator must
    share the structure of the first argument, and is returned in the user's form.
    """
    parameters = inspect.signature(core).parameters.values()
    static = [p.name for p in parameters if p.kind is p.KEYWORD_ONLY]

    @functools.partial(jax.jit, static_argnames=static)
    @functools.wraps(core)
    def compiled(*args: Any, **kwargs: Any) -> tuple[Any, _Report | None]:
        result, faults = core(*args, **kwargs)
        if isinstance(result, Operator):
            result = result.detach()
        faults = [fault for fault in faults if fault.found is not False]
        if not faults:
            return result, None
        first = jnp.array([-1, 0], jnp.float32)
        for index, fault in reversed(list(enumerate(faults))):
            value = jax.lax.stop_gradient(jnp.asarray(fault.value, jnp.float32))
            first = jnp.where(jnp.any(fault.found), jnp.array([index, value], jnp.float32), first)
        result = _spoil(result, first[0] >= 0, keep_integers=isinstance(result, Operator))
        return result, _Report(first, tuple(fault.message for fault in faults))

    @functools.wraps(core)
    def run(*args: P.args, **kwargs: P.kwargs) -> Any:
        result, report = compiled(*args, **kwargs)
        if report is not None and (first := concrete(report.first)) is not None and first[0] >= 0:
            raise ValueError(report.messages[int(first[0])].format(float(first[1])))
        return result.to_matrix(args[0]) if isinstance(result, Operator) else result  # type: ignore[arg-type]

    return run


def _spoil(result: Any, bad: Array, *, keep_integers: bool) -> Any:
    def spoil(leaf: Array) -> Array:
        if jnp.issubdtype(leaf.dtype, jnp.inexact):
            # A product, because `where` would give a zero gradient.
            return leaf * jnp.where(bad, jnp.nan, 1).astype(leaf.dtype)
        return leaf if keep_integers or leaf.dtype == bool else jnp.where(bad, -1, leaf)

    return jax.tree.map(spoil, result)


def nonfinite(M: Operator) -> Fault:
    """The fault of a matrix with NaN or infinite entries."""
    return Fault(
        M.nonfinite(),
        "The matrix has NaN or infinite entries. check_graph(A) says where an adjacency has them.",
    )


def asymmetric(found: ArrayLike, subject: str) -> Fault:
    """The fault of a directed graph given to `subject`, which needs an undirected one."""
    return Fault(
        found,
        f"{subject} needs a symmetric matrix, but this one is directed. Use symmetrize(A), or keep "
        'the directions with laplacian(A, "magnetic"), poly_filter or nn.GCNConv.',
    )
