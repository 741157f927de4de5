"""Ready-made kernels and banks, and ways to combine them. Real-valued parameters are differentiable."""

from gsp_jax.filters.kernel import Kernel
from gsp_jax.kernels.algebra import complement, dual, energy, select, shifted, stack
from gsp_jax.kernels.bands import band_pass, high_pass, jackson, low_pass
from gsp_jax.kernels.classic import heat, matern, pagerank, tikhonov, wave
from gsp_jax.kernels.tight import (
    half_cosine,
    held,
    itersine,
    meyer,
    papadakis,
    regular,
    simoncelli,
    simple_tight,
)
from gsp_jax.kernels.warping import adapted, warped
from gsp_jax.kernels.wavelets import hammond, mexican_hat

__all__ = [
    "Kernel",
    "adapted",
    "band_pass",
    "complement",
    "dual",
    "energy",
    "half_cosine",
    "hammond",
    "heat",
    "held",
    "high_pass",
    "itersine",
    "jackson",
    "low_pass",
    "matern",
    "mexican_hat",
    "meyer",
    "pagerank",
    "papadakis",
    "regular",
    "select",
    "shifted",
    "simoncelli",
    "simple_tight",
    "stack",
    "tikhonov",
    "warped",
    "wave",
]
