"""Graphs with coordinates or measured signals."""

from typing import Any, NamedTuple

import numpy as np
import scipy.io
import scipy.sparse
from jaxtyping import Bool, Float
from scipy.spatial import KDTree

from gsp_jax.datasets.store import Root, fetch
from gsp_jax.graphs.convert import as_sparse
from gsp_jax.graphs.neighbors import knn_graph
from gsp_jax.operators import SparseMatrix

_MERCATOR_RADIUS = 6378137.0
_NEIGHBORS = 5


class Roads(NamedTuple):
    """A road network, with the longitude and latitude of each node in degrees."""

    adjacency: SparseMatrix
    coordinates: Float[np.ndarray, "n 2"]


class Weather(NamedTuple):
    """Stations: longitude and latitude in degrees, temperatures in kelvin, altitudes in metres, names."""

    adjacency: SparseMatrix
    coordinates: Float[np.ndarray, "n 2"]
    temperatures: Float[np.ndarray, "n hours"]
    altitudes: Float[np.ndarray, " n"]
    names: list[str]


class Images(NamedTuple):
    """A grid, one image in [0, 1] per column, and the mask of the pixels away from the border."""

    adjacency: SparseMatrix
    images: Float[np.ndarray, "n images"]
    mask: Bool[np.ndarray, " n"]


class Brain(NamedTuple):
    """Fibre counts between regions, which are not symmetric, and each region's BOLD series."""

    adjacency: SparseMatrix
    bold: Float[np.ndarray, "n scans"]


def minnesota(*, root: Root = None) -> Roads:
    """Load Gleich's road network: 2642 nodes in two components. Four edges weigh 2 and the rest 1."""
    file = _load("minnesota.mat", root)
    return Roads(as_sparse(file["A"]), file["xy"])


def molene(*, root: Root = None) -> Weather:
    """Load the hourly temperatures of January 2014 at 37 stations in Brittany (Girault 2015).

    Each station is linked to its five nearest with weight exp(-d^2 / s^2), where s is the mean of
    those distances.
    """
    file = _load("gsp_molene_data.mat", root)["gsp_molene_graphs"][1]
    x, y, altitudes = file["coordinates"].T
    longitude, latitude = x / _MERCATOR_RADIUS, np.arctan(np.sinh(y / _MERCATOR_RADIUS))
    # Mercator's scale varies with latitude, so measure on the sphere.
    points = np.c_[
        np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)
    ]
    scale = KDTree(points).query(points, _NEIGHBORS + 1)[0][:, 1:].mean()
    A = knn_graph(points, _NEIGHBORS, sigma=scale / np.sqrt(2))
    names = [str(name) for name in file["grasp_node_names"]]
    return Weather(A, np.degrees(np.c_[longitude, latitude]), file["data"][0], altitudes, names)


def grid_images(*, root: Root = None) -> Images:
    """Load the 50 images on a 100 x 100 grid on which He et al. (2021) learn filters."""
    file = _load("2Dgrid.mat", root)
    return Images(as_sparse(scipy.sparse.csr_array(file["A"])), file["F"], file["mask"].astype(bool))


def brain(*, root: Root = None) -> Brain:
    """Load one subject's 94 regions (Cakan et al. 2021). Use `symmetrize` before taking a spectrum."""
    counts, series = _load("brain/DTI_CM.mat", root), _load("brain/BOLD_rsfMRI.mat", root)
    return Brain(as_sparse(counts["sc"]), series["tc"])


def _load(name: str, root: Root) -> dict[str, Any]:
    return scipy.io.loadmat(fetch(f"signals/{name}", root), simplify_cells=True, spmatrix=False)
