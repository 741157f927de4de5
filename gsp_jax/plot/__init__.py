"""Pictures of signals, spectra and filters. Each function takes `ax=` and returns the axes."""

from gsp_jax.plot.graphs import graph, signal
from gsp_jax.plot.placement import layout

__all__ = ["graph", "layout", "signal"]
