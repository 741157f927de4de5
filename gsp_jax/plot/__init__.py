"""Pictures of signals, spectra and filters. Each drawing function takes `ax=` and returns the axes."""

from gsp_jax.plot.graphs import graph, signal
from gsp_jax.plot.placement import layout
from gsp_jax.plot.scales import coefficients, spectrogram
from gsp_jax.plot.spectra import response, spectrum

__all__ = ["coefficients", "graph", "layout", "response", "signal", "spectrogram", "spectrum"]
