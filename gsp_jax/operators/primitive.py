"""A JAX primitive for multilinear maps whose transposes are known.

Autodiff would transpose a gather into a scatter, and a recurrence into a loop that stores every
step. `custom_vjp` avoids that but loses forward mode, and `linear_call` loses `vmap`. This
primitive keeps all of them, to any order.
"""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir
from jaxtyping import Array

_primitive = Primitive("gsp_multilinear")


@dataclasses.dataclass(frozen=True, eq=False)
class Multilinear:
    """A map `(fixed, *factors) -> array`, linear in each factor, plus an optional addend.

    Attributes:
        evaluate: `(fixed, *factors)` to the result. It is differentiated as written if `fixed`
            has a tangent. Arguments may be pytrees.
        transposes: for each factor, `(fixed, *factors)` to its cotangent, with the result's
            cotangent standing in that factor's place.
        fold: given which factors have a leading batch axis, then `(fixed, *factors)`, the batched
            result computed in one call, or None to leave the job to `vmap`.
        fuses_addend: whether `evaluate` and `fold` take the keyword `addend`.
    """

    evaluate: Callable[..., Array]
    transposes: Sequence[Callable[..., Any]]
    fold: Callable[..., Array | None] | None = None
    fuses_addend: bool = False

    def __call__(self, fixed: Any, *factors: Any, addend: Array | None = None) -> Array:
        """Evaluate the map."""
        if addend is not None and not self.fuses_addend:
            return self(fixed, *factors) + addend
        leaves, tree = jax.tree.flatten((fixed, *factors, addend))
        return _primitive.bind(*leaves, form=self, tree=tree)


def _evaluate(*leaves: Array, form: Multilinear, tree: Any) -> Array:
    *arguments, addend = tree.unflatten(leaves)
    return form.evaluate(*arguments, **_keyword(addend))


def _keyword(addend: Array | None) -> dict[str, Array]:
    return {} if addend is None else {"addend": addend}


@functools.lru_cache(maxsize=256)
def _compiled(form: Multilinear, tree: Any) -> Any:
    """Share one trace between shape inference and lowering."""
    return jax.jit(functools.partial(_evaluate, form=form, tree=tree), inline=True)


def _run(*leaves: Array, form: Multilinear, tree: Any) -> Array:
    return _compiled(form, tree)(*leaves)


def _result_type(*avals: Any, form: Multilinear, tree: Any) -> Any:
    shapes = (jax.ShapeDtypeStruct(a.shape, a.dtype, weak_type=a.weak_type) for a in avals)
    result = _compiled(form, tree).eval_shape(*shapes)
    return jax.core.ShapedArray(result.shape, result.dtype)


def _split(tree: Any, leaves: Sequence[Any]) -> list[list[Any]]:
    """Group flat leaves by argument."""
    rest = iter(leaves)
    return [[next(rest) for _ in range(child.num_leaves)] for child in tree.children()]


def _jvp(primals: Any, tangents: Any, *, form: Multilinear, tree: Any) -> tuple[Array, Array]:
    groups = _split(tree, tangents)
    moving = [any(type(t) is not ad.Zero for t in group) for group in groups]
    if moving[0]:
        live = [i for i, t in enumerate(tangents) if type(t) is not ad.Zero]

        def of_live(*values: Array) -> Array:
            given = dict(zip(live, values, strict=True))
            return _evaluate(*(given.get(i, p) for i, p in enumerate(primals)), form=form, tree=tree)

        return jax.jvp(of_live, [primals[i] for i in live], [tangents[i] for i in live])

    fixed, *factors, addend = tree.unflatten(primals)
    total = groups[-1][0] if moving[-1] else None
    for i, child in enumerate(tree.children()[1:-1]):
        if moving[i + 1]:
            tangent = child.unflatten(map(ad.instantiate_zeros, groups[i + 1]))
            total = form(fixed, *factors[:i], tangent, *factors[i + 1 :], addend=total)
    assert total is not None  # JAX calls a JVP rule only if something moves.
    return form(fixed, *factors, addend=addend), total


def _transpose(cotangent: Any, *leaves: Any, form: Multilinear, tree: Any) -> list[Any]:
    if type(cotangent) is ad.Zero:
        return [None] * len(leaves)
    groups = _split(tree, leaves)
    fixed, *factors, _ = tree.unflatten(leaves)
    results: list[Any] = [None] * len(groups[0])
    for i, group in enumerate(groups[1:-1]):
        if any(map(ad.is_undefined_primal, group)):
            arguments = (*factors[:i], cotangent, *factors[i + 1 :])
            results += jax.tree.leaves(form.transposes[i](fixed, *arguments))
        else:
            results += [None] * len(group)
    results += [cotangent] * len(groups[-1])
    return [r if ad.is_undefined_primal(x) else None for r, x in zip(results, leaves, strict=True)]


def _batch(leaves: Any, axes: Any, *, form: Multilinear, tree: Any) -> tuple[Array, int]:
    size = next(x.shape[axis] for x, axis in zip(leaves, axes, strict=True) if axis is not None)
    # An argument is batched whole or not at all, except `fixed`, whose structure is often shared.
    flags = _split(tree, [axis is not None for axis in axes])
    batched = [any(group) for group in flags]
    wanted = flags[0] + [b for b, group in zip(batched[1:], flags[1:], strict=True) for _ in group]
    fixed, *factors, addend = tree.unflatten(
        batching.bdim_at_front(x, axis, size) if want else x
        for x, axis, want in zip(leaves, axes, wanted, strict=True)
    )
    if addend is not None and not batched[-1]:
        addend = jnp.broadcast_to(addend, (size, *addend.shape))
    if form.fold is not None and not batched[0]:
        folded = form.fold(tuple(batched[1:-1]), fixed, *factors, **_keyword(addend))
        if folded is not None:
            return folded, 0
    mapped = _vmapped(form, tuple(flags[0]), tuple(batched[1:-1]), size)
    return mapped(fixed, *factors, addend=addend), 0


@functools.lru_cache(maxsize=256)
def _vmapped(
    form: Multilinear, fixed_flags: tuple[bool, ...], flags: tuple[bool, ...], size: int
) -> Multilinear:
    def vmap(function: Any, batched: Sequence[bool], fixed: Any, *factors: Any, **addend: Any) -> Any:
        fixed_axes = jax.tree.unflatten(jax.tree.structure(fixed), [0 if b else None for b in fixed_flags])
        axes = (fixed_axes, *(0 if b else None for b in batched))
        return jax.vmap(function, axes, axis_size=size)(fixed, *factors, **addend)

    def transpose(i: int, *arguments: Any) -> Any:
        result = vmap(form.transposes[i], (*flags[:i], True, *flags[i + 1 :]), *arguments)
        return result if flags[i] else jax.tree.map(lambda leaf: leaf.sum(0), result)

    transposes = [functools.partial(transpose, i) for i in range(len(flags))]
    return Multilinear(functools.partial(vmap, form.evaluate, flags), transposes, None, form.fuses_addend)


_primitive.def_impl(_run)
_primitive.def_abstract_eval(_result_type)
mlir.register_lowering(_primitive, mlir.lower_fun(_run, multiple_results=False))
ad.primitive_jvps[_primitive] = _jvp
ad.primitive_transposes[_primitive] = _transpose
batching.primitive_batchers[_primitive] = _batch
