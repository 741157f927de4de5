import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jax.test_util import check_grads

import gsp_jax as gsp
from tests.support import close, path, random_graph, scrambled


@pytest.mark.parametrize("kind", ["combinatorial", "random_walk", "magnetic"])
def test_counts_between_the_eigenvalues_of_a_small_graph_are_exact(form, kind):
    L = gsp.laplacian(random_graph(6, directed=kind == "magnetic"), kind)
    values = np.sort(np.linalg.eigvals(L).real)
    counts = gsp.eigenvalue_counts(
        form(L) if kind != "random_walk" else L, values[1:] - np.diff(values) / 2, order=2001
    )
    close(counts, np.arange(1, 6), 1e-3)
    assert counts.dtype == np.float32


def test_a_large_grid_is_within_the_stated_sampling_error():
    waves = 2 - 2 * np.cos(np.pi * np.arange(64) / 64)
    values, points = (waves[:, None] + waves).ravel(), np.linspace(0.3, 7.7, 12)
    L = gsp.laplacian(gsp.generators.grid(64)[0])
    expected = (values < points[:, None]).sum(1)
    assert (abs(gsp.eigenvalue_counts(L, points) - expected) < 3 * np.sqrt(2 * expected / 32)).all()
    close(
        tuple(gsp.spectral_density(L, 7, order=100, lmax=8)),
        np.histogram(values, 7, (0, 8), density=True),
        0.03,
    )


@given(st.integers(0, 1000))
def test_counts_rise_from_zero_to_the_number_of_nodes(seed):
    L = gsp.laplacian(random_graph(50, seed), "normalized")
    counts = gsp.eigenvalue_counts(L, np.linspace(-1, 3, 401), num_probes=5)
    assert (np.diff(counts) > -1e-4).all()
    assert (counts[0], counts[100], counts[-1]) == (0, 0, 50)


def test_batches_and_node_order_change_nothing():
    graphs, points = [path(3), random_graph(20), 5 * random_graph(20, 1)], np.array([[0.5, 2.0, 9.0]])

    def results(A, **options):
        L, options = gsp.laplacian(A), {"num_probes": 8, "order": 20, **options}
        return gsp.eigenvalue_counts(L, points, **options), gsp.spectral_density(L, 4, **options)

    alone = jax.tree.map(lambda *parts: np.stack(parts), *map(results, graphs))
    close(results(gsp.disjoint_union(graphs)[0]), alone)
    close(jax.vmap(lambda A, mask: results(A, node_mask=mask))(*gsp.pad_batch(graphs)), alone)
    close(results(scrambled(graphs[1])), results(graphs[1]))


@pytest.mark.usefixtures("x64")
def test_gradients():
    A = gsp.as_sparse(random_graph(6))

    @jax.jit
    def counts(weights, points):
        return gsp.eigenvalue_counts(gsp.laplacian(A.with_weights(weights)), points, order=8)

    check_grads(counts, (A.weights, jnp.array([-1.0, 1.0, 3.0, 99.0])), 1, eps=1e-6)


def test_refusals():
    L = gsp.laplacian(path(3))
    with pytest.raises(ValueError, match="below the largest eigenvalue"):
        gsp.eigenvalue_counts(L, 1.0, lmax=2)
    with pytest.raises(ValueError, match="negative eigenvalue"):
        gsp.eigenvalue_counts(path(3), 1.0)
    with pytest.raises(ValueError, match="symmetrize"):
        gsp.eigenvalue_counts(np.roll(np.eye(3), 1, 1), 1.0)
    with pytest.raises(ValueError, match="NaN"):
        gsp.eigenvalue_counts(L, np.nan)
    with pytest.raises(ValueError, match="bins must be"):
        gsp.spectral_density(L, 0)
