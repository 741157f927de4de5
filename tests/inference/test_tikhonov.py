import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st

import gsp_jax as gsp
from tests.support import close, combinatorial, dense, noise, path, random_graph, scrambled

N = 12
KNOWN = np.arange(N) % 4 == 0


def direct(L, f, known, gamma=None):
    """The defining equations, one row a node."""
    rows = jnp.where(known[:, None], jnp.eye(len(L)), L) if gamma is None else jnp.diag(known) + gamma * L
    return jnp.linalg.solve(rows, jnp.where(known, f.T, 0).T)


def test_known_values(form):
    L = gsp.laplacian(form(path(3)))
    close(gsp.denoise(L, np.array([1, 0, 0]), 1), np.array([0.625, 0.25, 0.125]))
    close(gsp.denoise(L, np.array([1, 0, 0]), 0), np.array([1.0, 0, 0]))
    x = gsp.inpaint(L, np.array([0, 7, 1]), np.array([True, False, True]))
    assert x.dtype == np.float32
    close(x, np.array([0, 0.5, 1]))
    close(gsp.inpaint(L, np.array([0, 7, 1]), np.ones(3, bool), gamma=0), np.array([0.0, 7, 1]))


@pytest.mark.usefixtures("x64")
@pytest.mark.parametrize(
    ("kind", "convert"),
    [("normalized", scrambled), ("signed", scrambled), ("magnetic", scrambled), ("random_walk", jnp.asarray)],
)
def test_every_kind_matches_a_direct_solve(kind, convert):
    A = random_graph(N, directed=kind == "magnetic", loops=True)
    A = A * np.sign(noise(N, N) + noise(N, N).T) if kind == "signed" else A
    L, f = gsp.laplacian(convert(A), kind), noise(N, 2)
    close(gsp.denoise(L, f, 3.0), direct(dense(L), f, np.ones(N, bool), 3.0))
    close(gsp.inpaint(L, np.where(KNOWN[:, None], f, np.nan), KNOWN), direct(dense(L), f, KNOWN))


@given(st.integers(0, 10**6))
def test_each_signal_has_its_own_gaps_and_stays_within_its_known_values(seed):
    rng = np.random.default_rng(seed)
    A, f = random_graph(N, seed), noise(N, 2, 3, seed=seed)
    known = rng.random(f.shape) < 0.3
    known[rng.integers(N)] = True
    gappy = np.where(known, f, np.nan)
    x = np.asarray(gsp.inpaint(gsp.laplacian(A), gappy, known))
    close(x[:, 1, 2], direct(combinatorial(A), f[:, 1, 2], known[:, 1, 2]))
    assert (x[known] == f[known].astype(np.float32)).all()
    assert (x <= np.nanmax(gappy, 0) + 1e-5).all()
    order = rng.permutation(N)
    close(gsp.inpaint(gsp.laplacian(A[order][:, order]), gappy[order], known[order]), x[order])


def test_columns_in_several_blocks(monkeypatch):
    monkeypatch.setattr(gsp.SparseMatrix, "column_block", lambda self, columns: 4)
    L, f = gsp.laplacian(scrambled(random_graph(N))), noise(N, 9)
    known = (noise(N, 9, seed=1) > 0) | KNOWN[:, None]
    expected = jax.vmap(direct, (None, 1, 1, None), 1)(dense(L), f, known, 0.5)
    close(gsp.inpaint(L, f, known, gamma=0.5), expected)


@pytest.mark.usefixtures("x64")
@pytest.mark.parametrize("name", ["denoise", "inpaint", "regression"])
def test_derivatives_for_weights_signal_and_gamma(name):
    A = scrambled(random_graph(N))
    known = np.ones(N, bool) if name == "denoise" else KNOWN
    ours = {
        "denoise": gsp.denoise,
        "inpaint": lambda L, f, _: gsp.inpaint(L, f, known),
        "regression": lambda L, f, gamma: gsp.inpaint(L, f, known, gamma=gamma),
    }[name]

    def derivatives(estimate):
        def loss(p):
            L = gsp.laplacian(A.with_weights(p[0]), "random_walk" if name == "denoise" else "combinatorial")
            return jnp.sin(estimate(L, jnp.where(known, p[1], jnp.nan), p[2])).sum()

        point = A.weights, jnp.asarray(noise(N)), jnp.array(0.7)
        return jax.jit(lambda p: jax.jvp(jax.grad(loss), (p,), (jax.tree.map(jnp.cos, p),)))(point)

    expected = derivatives(lambda L, f, g: direct(L.todense(), f, known, None if name == "inpaint" else g))
    close(derivatives(ours), expected, 1e-8)


@pytest.mark.parametrize("n", [300, 3000])
def test_a_long_path_in_float32(n):
    nodes = np.arange(n)
    L = gsp.laplacian(gsp.from_edges(nodes[:-1], nodes[1:], np.random.default_rng(0).uniform(0.5, 2, n - 1)))
    resistance = np.r_[0, np.cumsum(-1 / L.to_scipy().diagonal(1).astype(float))]
    close(gsp.inpaint(L, 1.0 + (nodes > 0), nodes % (n - 1) == 0), 1 + resistance / resistance[-1])


@pytest.mark.parametrize("weight", [1e-3, 1e-5, 1e-7, 1e-9, 1e-20])
def test_a_weakly_tied_cluster_is_right_or_refused(weight):
    A = scipy.linalg.block_diag(random_graph(6), random_graph(6, 1))
    A[0, 6] = A[6, 0] = weight
    known = np.arange(N) < 3
    x = jax.jit(gsp.inpaint)(gsp.laplacian(A), 1.0 + np.arange(N), known)
    if weight >= 1e-5 or not np.isnan(x).all():
        close(x[6:], np.ones(6), 3e-5)


@pytest.mark.parametrize("gamma", [1e3, 1e5, 1e7, 1e9])
def test_strong_smoothing_is_right_or_refused(gamma):
    A, f = random_graph(N), 280 + noise(N)
    x = jax.jit(gsp.denoise)(gsp.laplacian(A), f, gamma)
    values, U = np.linalg.eigh(np.diag(A.sum(1)) - A)
    if gamma <= 1e5 or not np.isnan(x).all():
        close(x, U @ (U.T @ f / (1 + gamma * np.r_[0, values[1:]])))


@pytest.mark.parametrize("kind", ["combinatorial", "normalized"])
@pytest.mark.parametrize("island", [1, 5])
def test_a_component_with_no_known_node(kind, island):
    A = scipy.linalg.block_diag(random_graph(N - island), random_graph(island))
    L, known = gsp.laplacian(A, kind), np.arange(N) < 3
    with pytest.raises(ValueError, match="Node 11 lies in a connected component with no known node"):
        gsp.inpaint(L, noise(N), known)
    assert np.isnan(jax.jit(gsp.inpaint)(L, noise(N), known)).all()


def test_refusals():
    L, f = gsp.laplacian(random_graph(N)), noise(N)
    for message, call in {
        "gamma is -1": lambda: gsp.denoise(L, f, -1.0),
        "one real number": lambda: gsp.denoise(L, f, np.ones(2)),
        "with inpaint": lambda: gsp.denoise(L, np.where(KNOWN, f, np.nan), 1.0),
        "directed": lambda: gsp.denoise(gsp.laplacian(random_graph(N, directed=True)), f, 1.0),
        "did not converge": lambda: gsp.denoise(L, f, 1.0, max_iterations=1),
        "not a Laplacian": lambda: gsp.inpaint(random_graph(N) + np.eye(N), f, KNOWN),
        "marked as known": lambda: gsp.inpaint(L, np.where(KNOWN, np.nan, f), KNOWN),
        "boolean mask": lambda: gsp.inpaint(L, f, np.arange(N)),
        "f's shape": lambda: gsp.inpaint(L, f, np.ones((N, 2), bool)),
        "label 3": lambda: gsp.propagate_labels(L, np.full(N, 3), KNOWN, num_classes=2),
        "num_classes": lambda: jax.jit(gsp.propagate_labels)(L, np.full(N, 3), KNOWN),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()


def test_empty_input():
    assert gsp.denoise(np.zeros((0, 0)), np.zeros(0), 1).shape == (0,)
    assert gsp.inpaint(np.zeros((N, N)), np.zeros((N, 0)), KNOWN).shape == (N, 0)


@pytest.mark.usefixtures("x64")
@pytest.mark.parametrize("gamma", [0, 0.3])
def test_agreement_with_pygsp(gamma):
    pygsp = pytest.importorskip("pygsp")
    A, labels = random_graph(N), np.arange(N) % 3
    G, L = pygsp.graphs.Graph(A), gsp.laplacian(A)
    scores = gsp.propagate_labels(L, np.where(KNOWN, labels, np.nan), KNOWN, gamma=gamma)
    # With a positive tau, PyGSP stops its conjugate gradients at a residual of 1e-5.
    close(scores, pygsp.learning.classification_tikhonov(G, labels, KNOWN, gamma), 1e-4 if gamma else 1e-9)
    close(scores, direct(L, np.eye(3)[labels], KNOWN, gamma or None))
    close(scores.sum(1), np.ones(N))
    assert scores.min() >= 0
