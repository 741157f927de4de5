"""Signals that vary over both nodes and time: their joint transform, and filters in it."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable
from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Complex, Float, Inexact, Shaped

from gsp_jax.filters import order as orders
from gsp_jax.filters.approximation import series, truncation_error
from gsp_jax.filters.channels import run_channels
from gsp_jax.filters.design import Plan, make_plan, sample
from gsp_jax.filters.prepare import Sampled, expand, prepare, tabulate
from gsp_jax.linalg.recurrence import chebyshev
from gsp_jax.operators import Fault, Matrix, Operator, as_operator, as_signal, checked
from gsp_jax.operators.arguments import as_count, as_tolerance
from gsp_jax.operators.numerics import (
    as_array,
    concrete,
    divide_or_zero,
    epsilon,
    float_dtype,
    is_traced,
    like_signal,
)
from gsp_jax.spectral.transform import gft, igft

JointKernel = Callable[[Array, Array], ArrayLike]

_LEAST_DEGREE = 256
_UNMET = (
    "The kernel is too sharp: order {order} leaves an error of {{:.2g}}, above tol={tol:g}. Raise the "
    "order or tol, smooth the kernel, or multiply jft(U, X) by it."
)
_NOT_REAL = (
    "The kernel at -omega is not the conjugate of the kernel at omega, so the result is not real. "
    "Use abs(omega) in it, or pass X + 0j."
)


def jft(
    U: Inexact[ArrayLike, "n k"], X: Shaped[ArrayLike, "n time *signals"]
) -> Complex[Array, "k time *signals"]:
    """Return the joint Fourier transform: `gft` over the nodes and a unitary DFT over time.

    Column t belongs to the frequency `2 pi np.fft.fftfreq(time)[t]`.

    Examples:
        >>> _, U = gsp.fourier_basis(gsp.laplacian(gsp.from_edges([0, 1, 2], [1, 2, 3])))
        >>> round(float(gsp.jft(U, jnp.ones((4, 9)))[0, 0].real), 4)
        6.0

    References:
        Grassi, Loukas, Perraudin and Ricaud, A time-vertex signal processing framework, 2018.
    """
    X = _as_series(X, "X")
    return jnp.fft.fft(gft(U, X.astype(float_dtype(X.dtype))), axis=1, norm="ortho")


def ijft(
    U: Inexact[ArrayLike, "n k"], X_hat: Shaped[ArrayLike, "k time *signals"]
) -> Complex[Array, "n time *signals"]:
    """Return the signal that has the given joint transform. Take `.real` if it is known to be real."""
    return igft(U, jnp.fft.ifft(_as_series(X_hat, "X_hat"), axis=1, norm="ortho"))


def joint_filter(
    L: Matrix,
    kernel: JointKernel,
    X: Shaped[ArrayLike, "n time *signals"],
    *,
    boundary: Literal["periodic", "reflect"] = "periodic",
    order: int | None = None,
    tol: float | None = None,
    lmax: Float[ArrayLike, "*graphs"] | None = None,
) -> Inexact[Array, "n time *signals"]:
    """Multiply the joint transform of X by g(lambda, omega), without a decomposition of L.

    Each temporal frequency gets a Chebyshev filter of its own, so the cost is that of
    `apply_filter` on X and two FFTs.

    Args:
        L: as in `apply_filter`.
        kernel: an elementwise g(lambda, omega), with omega in radians per sample in [-pi, pi).
            Real L and X give a real result, which needs g(lambda, -omega) = conj g(lambda, omega).
            For any other kernel, make X complex.
        X: signals, with nodes first and time second.
        boundary: whether time wraps round, or is mirrored at both ends.
        order: as in `apply_filter`.
        tol: the largest error, relative to max|g| over both variables times the signal's norm.
        lmax: as in `apply_filter`.

    Examples:
        >>> L, X = gsp.laplacian(gsp.from_edges([0], [1])), jnp.array([[1, 2, 3], [4, 5, 6]])
        >>> delayed = gsp.joint_filter(L, lambda lam, omega: jnp.exp(-1j * omega), X)
        >>> delayed.round().tolist()
        [[3.0, 1.0, 2.0], [6.0, 4.0, 5.0]]

    References:
        Grassi, Loukas, Perraudin and Ricaud, A time-vertex signal processing framework, 2018.
    """
    M = as_operator(L, "L")
    X = _as_series(as_signal(X, M.num_nodes, "X"), "X")
    if boundary not in ("periodic", "reflect"):
        raise ValueError(f'boundary must be "periodic" or "reflect", not {boundary!r}.')
    if not callable(kernel):
        raise TypeError(f"kernel must be a function of (lambda, omega), not {type(kernel).__name__}.")
    order = None if order is None else as_count(order, "order")
    tol = None if tol is None else as_tolerance(tol)
    omega = 2 * np.pi * np.fft.fftfreq(X.shape[1] * (2 if boundary == "reflect" else 1))
    interval = prepare(M, jnp.ones_like, X.dtype, 0, None, lmax)

    def sampled(degree: int) -> Array:
        with jax.ensure_compile_time_eval():
            return sample(_bank(kernel, omega), interval.lmax, Plan(degree, None), interval.samples.dtype)

    if order is None:
        order, samples = _choose_order(sampled, tol)
        if is_traced(samples):
            # The parameters' derivatives may need more terms than the kernel does.
            some = _bank(kernel, omega[:: max(1, len(omega) // 4)])
            with contextlib.suppress(ValueError):
                order = max(order, make_plan(some, interval.lmax, None, tol, interval.samples.dtype).order)
            samples = sampled(max(order, _LEAST_DEGREE))
        tol = None  # Met by the choice.
    else:
        samples = sampled(max(order, _LEAST_DEGREE))
    plan = Plan(order, None)
    table = tabulate(_bank(kernel, omega), interval.lmax, plan, interval.samples.dtype)
    bank = Sampled(samples, interval.lmax, plan, interval.proven, table)
    return _joint_filter(M, bank, X, tol=tol)


def _as_series(X: Any, name: str) -> Any:
    X = as_array(X, name)
    if X.ndim < 2 or X.shape[1] == 0:
        raise ValueError(f"{name} has shape {X.shape}, but needs time as its second axis.")
    return X


def _bank(kernel: JointKernel, omega: np.ndarray) -> Callable[[Array], Array]:
    """Return one kernel of lambda for each frequency."""

    def bank(points: Array) -> Array:
        shape = len(omega), len(points)
        values = jnp.asarray(kernel(points[None], jnp.asarray(omega[:, None], points.dtype)))
        if values.ndim not in (0, 2) or any(
            size not in (1, full) for size, full in zip(values.shape, shape, strict=False)
        ):
            raise ValueError(
                f"The kernel gave shape {values.shape} where {shape} was due. It must work elementwise. "
                "For a bank, use vmap."
            )
        return jnp.broadcast_to(values, shape)

    return bank


@functools.partial(jax.jit, static_argnames="degree")
def _tails(samples: Array, *, degree: int) -> Array:
    """Bound the error of each order up to `degree`, relative to the peak over all frequencies."""
    theta, peaks = series(samples, degree), abs(samples).max(-1)
    beyond = jax.vmap(truncation_error)(samples.reshape(peaks.size, -1), theta.reshape(peaks.size, -1))
    dropped = jax.lax.cumsum(abs(theta), theta.ndim - 1, reverse=True) - abs(theta)
    errors = (dropped + (beyond.reshape(peaks.shape) * peaks)[..., None]).max(0)
    return divide_or_zero(errors, peaks.max(0)[..., None]).reshape(-1, degree + 1).max(0)


def _choose_order(sampled: Callable[[int], Array], tol: float | None) -> tuple[int, Array]:
    """Return an order that meets `tol` or the default rule, and samples that are fine enough for it."""
    for degree in (_LEAST_DEGREE, 4 * _LEAST_DEGREE, 16 * _LEAST_DEGREE):
        samples = sampled(degree)
        with jax.ensure_compile_time_eval():
            errors: Any = concrete(_tails(jax.lax.stop_gradient(samples), degree=degree))
        if errors is None:
            raise ValueError(
                "The order depends on the kernel's parameters or lmax, which a trace hides here. Pass "
                "order= with tol= to have it checked."
            )
        if not np.isfinite(errors).all():
            raise ValueError(orders.NOT_FINITE)
        if order := orders.search(errors.item, tol, degree):
            return order, samples
    raise ValueError(_UNMET.format(order=degree, tol=tol or orders.COARSE_TOL).format(errors[-1]))


@checked
def _joint_filter(L: Operator, bank: Sampled, X: Array, *, tol: float | None) -> tuple[Array, list[Fault]]:
    dtype, samples = float_dtype(L.dtype, X.dtype), bank.samples
    is_real, length, found = not jnp.issubdtype(dtype, jnp.complexfloating), len(samples), []
    if is_real:
        positive, negative = samples[: (length + 1) // 2], jnp.roll(samples[::-1], 1, 0)[: (length + 1) // 2]
        uneven = abs(positive - negative.conj()).max() > 256 * epsilon(dtype) * abs(samples).max()
        found.append(Fault(uneven, _NOT_REAL))
        samples = samples[: length // 2 + 1]
    if tol is not None:
        error = _tails(samples, degree=bank.plan.order)[-1]
        found.append(Fault(error > tol, _UNMET.format(order=bank.plan.order, tol=tol), error))
    table = None if bank.table is None else bank.table[:, : len(samples)]
    M, theta, others = expand(L, dataclasses.replace(bank, samples=samples, table=table), "joint_filter")
    theta, basis = jnp.moveaxis(theta, 0, -2), chebyshev(bank.plan.order)

    x = jnp.moveaxis(X.astype(dtype), 1, -1)
    x = x if length == X.shape[1] else jnp.concatenate([x, x[..., ::-1]], axis=-1)
    x = jnp.fft.rfft(x) if is_real else jnp.fft.fft(x)
    if is_real and not jnp.iscomplexobj(theta):
        parts = run_channels(M, basis, theta, jnp.stack([x.real, x.imag], axis=1))
        y = jax.lax.complex(parts[:, 0], parts[:, 1])
    else:
        y = run_channels(M.astype(x.dtype), basis, theta.astype(x.dtype), x)
    y = jnp.fft.irfft(y, length) if is_real else jnp.fft.ifft(y)
    return like_signal(jnp.moveaxis(y[..., : X.shape[1]], -1, 1), X), others + found
