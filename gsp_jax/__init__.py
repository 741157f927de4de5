"""Graph signal processing and spectral graph neural networks in JAX."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from gsp_jax import generators, kernels
from gsp_jax.filters.apply import apply_filter
from gsp_jax.filters.atoms import atom_norms, atoms, wavelet_denoise
from gsp_jax.filters.bases import Jacobi
from gsp_jax.filters.convolution import cheb_conv, gcn_conv
from gsp_jax.filters.design import cheb_coefficients, cheb_order
from gsp_jax.filters.fitting import fit_filter
from gsp_jax.filters.frames import FrameBounds, frame_bounds, reconstruct, synthesize
from gsp_jax.filters.joint import ijft, jft, joint_filter
from gsp_jax.filters.polynomial import cheb_basis, cheb_filter, poly_basis, poly_filter, poly_response
from gsp_jax.filters.rational import arma_filter
from gsp_jax.filters.windowed import inverse_windowed_gft, modulate, spectrogram, translate, windowed_gft
from gsp_jax.graphs.batching import disjoint_union, pad_batch, pad_signals, split_signals
from gsp_jax.graphs.checks import check_graph
from gsp_jax.graphs.convert import as_sparse
from gsp_jax.graphs.edges import from_edges
from gsp_jax.graphs.export import to_edges, to_networkx
from gsp_jax.graphs.hops import k_hop_subgraph
from gsp_jax.graphs.images import image_graph, patch_graph
from gsp_jax.graphs.meshes import mesh_graph
from gsp_jax.graphs.minibatches import Batch, Minibatches
from gsp_jax.graphs.neighbors import knn_graph, radius_graph
from gsp_jax.graphs.readouts import readout
from gsp_jax.graphs.structure import connected_components, keep_strongest, remove_self_loops, subgraph
from gsp_jax.graphs.symmetry import symmetrize
from gsp_jax.inference.labels import propagate_labels
from gsp_jax.inference.sampling import recover_bandlimited, sampling_set
from gsp_jax.inference.stationary import estimate_psd, wiener_filter
from gsp_jax.inference.tikhonov import denoise, inpaint
from gsp_jax.inference.total_variation import denoise_tv
from gsp_jax.linalg.bounds import rescale, spectral_bound
from gsp_jax.linalg.extreme import max_eigenvalue
from gsp_jax.operators import SparseMatrix
from gsp_jax.spectral.density import SpectralDensity, eigenvalue_counts, spectral_density
from gsp_jax.spectral.encodings import laplacian_encoding
from gsp_jax.spectral.fourier import FourierBasis, directed_fourier_basis, fourier_basis
from gsp_jax.spectral.gradient import divergence, edge_gradient
from gsp_jax.spectral.laplacians import gcn_adjacency, laplacian
from gsp_jax.spectral.transform import convolve, gft, igft, spectral_filter
from gsp_jax.spectral.variation import smoothness

if TYPE_CHECKING:
    from gsp_jax import datasets as datasets
    from gsp_jax import nn as nn
    from gsp_jax import plot as plot

__version__ = "0.1.0"

__all__ = [
    "Batch",
    "FourierBasis",
    "FrameBounds",
    "Jacobi",
    "Minibatches",
    "SparseMatrix",
    "SpectralDensity",
    "apply_filter",
    "arma_filter",
    "as_sparse",
    "atom_norms",
    "atoms",
    "cheb_basis",
    "cheb_coefficients",
    "cheb_conv",
    "cheb_filter",
    "cheb_order",
    "check_graph",
    "connected_components",
    "convolve",
    "denoise",
    "denoise_tv",
    "directed_fourier_basis",
    "disjoint_union",
    "divergence",
    "edge_gradient",
    "eigenvalue_counts",
    "estimate_psd",
    "fit_filter",
    "fourier_basis",
    "frame_bounds",
    "from_edges",
    "gcn_adjacency",
    "gcn_conv",
    "generators",
    "gft",
    "igft",
    "ijft",
    "image_graph",
    "inpaint",
    "inverse_windowed_gft",
    "jft",
    "joint_filter",
    "k_hop_subgraph",
    "keep_strongest",
    "kernels",
    "knn_graph",
    "laplacian",
    "laplacian_encoding",
    "max_eigenvalue",
    "mesh_graph",
    "modulate",
    "pad_batch",
    "pad_signals",
    "patch_graph",
    "poly_basis",
    "poly_filter",
    "poly_response",
    "propagate_labels",
    "radius_graph",
    "readout",
    "reconstruct",
    "recover_bandlimited",
    "remove_self_loops",
    "rescale",
    "sampling_set",
    "smoothness",
    "spectral_bound",
    "spectral_density",
    "spectral_filter",
    "spectrogram",
    "split_signals",
    "subgraph",
    "symmetrize",
    "synthesize",
    "to_edges",
    "to_networkx",
    "translate",
    "wavelet_denoise",
    "wiener_filter",
    "windowed_gft",
]

_LAZY = ("datasets", "io", "nn", "plot")


def __getattr__(name: str) -> ModuleType:
    """Import the packages that need Flax, Matplotlib or pandas on first use."""
    if name in _LAZY:
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
