import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pytest
import scipy.interpolate
import scipy.linalg

import gsp_jax as gsp
from gsp_jax import kernels as K
from tests.support import close, noise, path, random_graph

LMAX = 7.0
X = np.linspace(0, LMAX, 211)

# Ours, then PyGSP's class and options.
PEERS = [
    (K.heat(np.array([2, 10]) / LMAX), "Heat", {"scale": [2, 10]}),
    (K.wave(10 * 1.5 / LMAX**0.5, 1.5 / LMAX**0.5), "Wave", {"time": 10, "speed": 1.5}),
    (K.low_pass(0.21 * LMAX), "Rectangular", {"band_max": 0.21}),
    (K.band_pass(0.21 * LMAX, 0.61 * LMAX), "Rectangular", {"band_min": 0.21, "band_max": 0.61}),
    (K.high_pass(0.3 * LMAX, LMAX, steepness=3), "Expwin", {"band_min": 0.3, "band_max": None, "slope": 3}),
    (K.band_pass(0.2 * LMAX, 0.6 * LMAX, LMAX), "Expwin", {"band_min": 0.2, "band_max": 0.6}),
    (K.hammond(LMAX, 5), "Abspline", {"Nf": 6}),
    (
        K.hammond(LMAX, scales=[2, 0.5], lowpass_factor=8),
        "Abspline",
        {"Nf": 3, "scales": [2, 0.5], "lpfactor": 8},
    ),
    (K.mexican_hat(LMAX, 1), "MexicanHat", {"Nf": 2}),
    (K.mexican_hat(LMAX, 4, normalize=True), "MexicanHat", {"Nf": 5, "normalize": True}),
    (K.meyer(LMAX, 5), "Meyer", {"Nf": 6}),
    (K.simple_tight(LMAX, 3), "SimpleTight", {"Nf": 4}),
    (K.itersine(LMAX, 6), "Itersine", {"Nf": 6}),
    (K.itersine(LMAX, 9, 4), "Itersine", {"Nf": 9, "overlap": 4}),
    (K.half_cosine(LMAX, 6), "HalfCosine", {"Nf": 6}),
    (K.held(LMAX), "Held", {}),
    (K.simoncelli(LMAX, 0.5), "Simoncelli", {"a": 0.5}),
    (K.papadakis(LMAX), "Papadakis", {}),
    (K.select(K.regular(LMAX), [1, 0]), "Regular", {}),
    (K.select(K.regular(LMAX, 0), slice(None, None, -1)), "Regular", {"degree": 0}),
]
TIGHT = {
    "meyer": lambda top: K.meyer(top, 3),
    "simple_tight": lambda top: K.simple_tight(top, 3),
    "itersine": lambda top: K.itersine(top, 7, 4),
    "half_cosine": lambda top: K.half_cosine(top, 4),
    "held": K.held,
    "simoncelli": K.simoncelli,
    "papadakis": K.papadakis,
    "regular": K.regular,
}
OTHERS = {
    "wave": lambda p: K.wave(p, p / 10),
    "pagerank": lambda p: K.pagerank(p / 10),
    "matern": lambda p: K.matern(p, p),
    "band_pass": lambda p: K.band_pass(p / 2, p, p / 3),
    "hammond": lambda p: K.hammond(p, 3),
    "mexican_hat": lambda p: K.mexican_hat(p, 3),
    "jackson": lambda p: K.jackson(K.band_pass(-p, p), 2.5 * p + 1, 12),
    "warped": lambda p: K.warped(K.heat(p), jnp.array([0, 1, p, 6]), jnp.array([0, 1 / p, 1 / p, 1])),
}


@pytest.fixture
def peer():
    pygsp = pytest.importorskip("pygsp")
    G = pygsp.graphs.Path(3)
    G._lmax = LMAX
    return pygsp.filters, G


@pytest.mark.parametrize(("ours", "name", "options"), PEERS, ids=[row[1] for row in PEERS])
def test_agrees_with_pygsp(x64, peer, ours, name, options):
    filters, G = peer
    close(jnp.atleast_2d(ours(X)), getattr(filters, name)(G, **options).evaluate(X), 1e-7)


def test_algebra_agrees_with_pygsp(x64, peer):
    filters, G = peer
    ours, theirs = K.mexican_hat(LMAX, 3), filters.MexicanHat(G, 4)
    close(K.dual(ours)(X), theirs.inverse().evaluate(X))
    close(K.stack(ours, K.complement(ours, 0.5))(X), (theirs + theirs.complement(0.5)).evaluate(X))
    _, damped = filters.approximations.compute_jackson_cheby_coeff([1.0, 3.0], [0, LMAX], 12)
    theta = gsp.cheb_coefficients(K.jackson(K.band_pass(1, 3), LMAX, 12), LMAX, order=12)
    close(theta, np.r_[damped[0] / 2, damped[1:]])


@pytest.mark.parametrize("name", TIGHT)
def test_tight_banks_stay_tight_beyond_lmax(name):
    values = TIGHT[name](3.0)(X)
    assert values.dtype == np.float32
    close((values**2).sum(0), np.full(len(X), 9 / 8 if name == "half_cosine" else 1), 1e-6)
    assert (np.diff(values.argmax(1)) >= 0).all()


@pytest.mark.parametrize("name", TIGHT | OTHERS)
def test_derivatives(x64, name):
    make, p, h = (TIGHT | OTHERS)[name], 3.013, 1e-6
    kernel = jax.jit(lambda p: make(p)(X))
    # Reverse mode is the one that a masked root or quotient would fill with NaN.
    weights = noise(*kernel(p).shape)
    slope = jax.jit(jax.grad(lambda p: (weights * kernel(p)).sum()))(p)
    close(slope, (weights * (kernel(p + h) - kernel(p - h))).sum() / (2 * h), 1e-6)


def test_wave_solves_its_equation(x64):
    L, f = np.asarray(gsp.laplacian(path(5))), noise(5)
    flow = scipy.linalg.expm(1.7 * np.block([[0 * L, np.eye(5)], [-L, 0 * L]]))
    close(gsp.apply_filter(L, K.wave(1.7), f, tol=1e-11), flow[:5, :5] @ f)
    before, now = f, f - 0.3**2 / 2 * L @ f
    for _ in range(5):
        before, now = now, 2 * now - before - 0.3**2 * L @ now
    close(gsp.apply_filter(L, K.wave(6 * 0.3, 0.3), f, tol=1e-11), now)
    close(jax.grad(K.wave(3.0))(0.0), -4.5)
    close(K.wave(2.0)(-1.0), np.cosh(2))


def test_pagerank_and_matern(x64):
    A, start = random_graph(5), np.array([0.5, 0, 0, 0.5, 0])
    ranks = nx.pagerank(nx.from_numpy_array(A), 0.8, dict(enumerate(start)), tol=1e-14, max_iter=500)
    L = gsp.laplacian(gsp.as_sparse(A), "random_walk").T
    close(gsp.apply_filter(L, K.pagerank(0.2), start, tol=1e-11), np.array(list(ranks.values())))
    close(K.matern([1, 2.5], 2)(X), np.stack([1 / (0.5 + X), (1.25 + X) ** -2.5]))


def test_jackson_does_not_overshoot(x64):
    closed = K.jackson(K.low_pass([2.0, 9.0]), LMAX, 30)(X)
    sampled = K.jackson(lambda x: x <= 2, LMAX, 30)(X)
    close(closed[1], np.ones(len(X)))
    close(sampled, closed[0], 0.05)
    close(K.jackson(K.high_pass(2.0), LMAX, 30)(X), 1 - closed[0])
    assert all(values.min() >= -1e-12 and values.max() <= 1 + 1e-12 for values in (closed, sampled))
    with pytest.raises(ValueError, match="too sharp"):
        gsp.cheb_order(K.low_pass(2.0), LMAX)


def test_warp_is_a_monotone_cubic(x64):
    knots, values = np.array([0, 1, 1.5, 3, 4, 6]), np.array([0, 0.1, 0.6, 0.6, 0.9, 1])
    warp, inner = K.warped(lambda x: x, knots, values)(X), (X >= 1) & (X <= 4)
    close(warp[inner], scipy.interpolate.PchipInterpolator(knots, values)(X[inner]))
    assert np.diff(warp).min() > -1e-15
    close(warp[X >= 6], np.ones((X >= 6).sum()))


def test_adapted_bands_share_the_eigenvalues():
    L = gsp.laplacian(gsp.generators.sensor(400, seed=0).adjacency)
    eigenvalues = np.linalg.eigvalsh(L.todense())
    shares = (K.adapted(L, K.itersine(1, 5))(eigenvalues) ** 2).mean(1)
    plain = (K.itersine(eigenvalues[-1], 5)(eigenvalues) ** 2).mean(1)
    even = np.array([1, 2, 2, 2, 1]) / 8
    assert abs(shares - even).max() < 0.02 < 0.08 < abs(plain - even).max()


def test_constants_stay_concrete_under_jit():
    L, f = gsp.laplacian(path(5)), noise(5)

    def features(f):
        return gsp.apply_filter(L, K.stack(K.mexican_hat(4.0, 2), K.low_pass(1.0, 2.0)), f)

    close(jax.jit(features)(f), features(f))
    assert jax.tree.structure(K.meyer(2, 3)) == jax.tree.structure(K.meyer(5, 3))
    assert jax.tree.leaves(K.meyer(2.0, 3)) == [2.0]


def test_plain_functions_may_close_over_parameters(x64):
    def total(t):
        return K.shifted([lambda x: t * x, K.heat(0.0)], [1.0, 2.0])(3.0)

    close(total(2.0), np.array([[4.0, 2], [1, 1]]))
    close(jax.jacfwd(total)(2.0), np.array([[2.0, 1], [0, 0]]))


@pytest.mark.parametrize(
    ("make", "bad", "message"),
    [
        (K.pagerank, 1.5, "at most 1"),
        (K.tikhonov, -1.0, "at least 0"),
        (lambda p: K.matern(1, p), 0.0, "kappa must be above 0"),
        (lambda p: K.meyer(p, 2), -2.0, "lmax must be above 0"),
        (lambda p: K.low_pass(p), np.nan, "finite"),
        (lambda p: K.band_pass(p, 1), 2.0, "Swap"),
        (lambda p: K.warped(K.heat(1), [0, p, 2], [0, 1, 2]), 3.0, "increasing"),
    ],
)
def test_bad_values_raise_or_give_nan(make, bad, message):
    with pytest.raises(ValueError, match=message):
        make(bad)
    assert np.isnan(jax.jit(lambda p: make(p)(X))(bad)).all()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: K.hammond(2.0), "either"),
        (lambda: K.hammond(2.0, scales=1.0), "one number for each"),
        (lambda: K.meyer([1.0, 2.0], 3), "one number"),
        (lambda: K.half_cosine(2.0, 2), "at least 3"),
        (lambda: K.itersine(2.0, 6, 3), "even"),
        (lambda: K.matern([1, 2], [1, 2, 3]), "broadcast"),
        (lambda: K.select(K.heat(1), 0), "single kernel"),
        (lambda: K.select(K.meyer(2.0, 3), 7), "has 4 filters"),
        (lambda: K.select(K.meyer(2.0, 3), [0, -5]), "has 4 filters"),
        (lambda: K.select(K.meyer(2.0, 3), 1.5), "has 4 filters"),
        (lambda: gsp.cheb_order(K.complement(K.heat(1), 0.5), 2.0), "NaN"),
    ],
)
def test_bad_arguments(make, message):
    with pytest.raises(ValueError, match=message):
        make()
