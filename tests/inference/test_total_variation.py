import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.optimize
from hypothesis import given, settings
from hypothesis import strategies as st

import gsp_jax as gsp
from tests.support import close, noise, path, random_graph, scrambled

N = 12


def by_active_set(A, f, gamma):
    """Solve the dual, a least-squares problem in a box, with SciPy."""
    i, j = np.nonzero(np.triu(A, 1))
    D, capacity = np.eye(len(A))[:, j] - np.eye(len(A))[:, i], gamma * A[i, j]
    return f - D @ scipy.optimize.lsq_linear(D, f, (-capacity, capacity), "bvls", tol=1e-14).x


def test_known_values(form):
    A, impulse = form(path(3)), np.array([1, 0, 0])
    close(gsp.denoise_tv(A, impulse, 0.1), np.array([0.9, 0.05, 0.05]))
    close(gsp.denoise_tv(A, impulse, 0.0), 1.0 * impulse)
    close(gsp.denoise_tv(A, impulse, 1e9), np.full(3, 1 / 3))
    close(gsp.denoise_tv(A, 0 * impulse + 2, 0.1), np.full(3, 2.0))
    close(gsp.denoise_tv(form(np.eye(3)), impulse, 0.1), 1.0 * impulse)


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from([0.01, 0.1, 0.25, 1.0]), st.booleans(), st.booleans())
def test_the_minimiser_is_found_with_ties_too(seed, gamma, ties, x64):
    A, f = random_graph(N, seed, density=0.2), noise(N, seed=seed)
    A, f = (1.0 * (A > 0), f.round()) if ties else (A, f)
    with jax.enable_x64(x64):
        removed = f - np.asarray(gsp.denoise_tv(A, f, gamma))
    close(removed, f - by_active_set(A, f, gamma), 1e-9 if x64 else 1e-4)


@pytest.mark.usefixtures("x64")
@pytest.mark.parametrize("sparse", [False, True])
def test_derivatives_match_finite_differences(sparse):
    A, f, probe = random_graph(N, density=0.2), noise(N), noise(N, seed=1)
    # A dense direction also grows edges that are absent.
    direction = random_graph(N, 1, density=1) * (A > 0 if sparse else 1), noise(N, seed=2), 0.3
    M = scrambled(A)

    def loss(W, f, gamma):
        return probe @ gsp.denoise_tv(M.with_weights(W[tuple(M.edges)]) if sparse else W, f, gamma)

    assert 2 < len(np.unique(by_active_set(A, f, 0.2).round(9))) < N - 2
    gradients = jax.jit(jax.grad(loss, (0, 1, 2)))(A, f, 0.2)
    for index, change in enumerate(direction):
        moved = [A, f, 0.2]
        moved[index] = moved[index] + 1e-6 * change
        slope = probe @ (by_active_set(*moved) - by_active_set(A, f, 0.2)) / 1e-6
        close((gradients[index] * change).sum(), slope, 1e-6)


def test_long_plateaus_far_from_zero():
    x = gsp.denoise_tv(gsp.as_sparse(path(1000)), 280 + (np.arange(1000) >= 400)[:, None] * jnp.ones(2), 20.0)
    close(x[:, 1] - 280, np.where(np.arange(1000) < 400, 20 / 400, 1 - 20 / 600), 1e-4)


def test_flows_much_larger_than_their_last_steps():
    A, _ = gsp.generators.path(5000)
    f = (np.arange(5000) >= 2500) + 0.3 * np.random.default_rng(0).normal(size=5000)
    x = gsp.denoise_tv(A, f.astype(np.float32), 50.0)
    with jax.enable_x64():
        close(x, gsp.denoise_tv(A, f, 50.0, tol=1e-6), 1e-4)


def test_refusals():
    A, f = random_graph(N), noise(N)
    for message, arguments in {
        "gamma is -1": (A, f, -1.0),
        "negative weight": (-A, f, 1.0),
        "directed": (np.triu(A), f, 1.0),
        "NaN": (A, f * np.nan, 1.0),
        "complex": (A, 1j * f, 1.0),
    }.items():
        with pytest.raises(ValueError, match=message):
            gsp.denoise_tv(*arguments)
    with pytest.raises(ValueError, match="did not reach"):
        gsp.denoise_tv(path(100), np.arange(100), 1e3, max_iterations=10)
