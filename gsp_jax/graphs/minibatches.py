"""Shuffled minibatches of graphs, in a few fixed shapes."""

import dataclasses
import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import ArrayLike, Bool, Int32, Shaped

from gsp_jax.graphs.batching import as_data, as_list, block_diagonal, join_rows
from gsp_jax.graphs.convert import lay_out
from gsp_jax.operators import SparseMatrix
from gsp_jax.operators.arguments import as_count
from gsp_jax.operators.blocks import Blocks, Sizes
from gsp_jax.operators.packing import ALIGNMENT
from gsp_jax.operators.sparse import edge_ends

# The shares of the first epoch's batches that the shapes below the largest are made to hold.
_SHARES = (0.5, 0.85, 1.0)


class Batch(NamedTuple):
    """A padded disjoint union and its data, in NumPy arrays: pass it to a jitted function whole.

    Padding is zero in the features and labels, and False in the masks.

    Attributes:
        adjacency: the union. It knows its graphs, so it is what `readout` takes.
        node_features: one row for each node.
        edge_features: one row for each of `adjacency.edges`.
        labels: one row for each graph.
        graph_index: each node's graph; -1 for padding.
        node_mask: the real nodes.
        edge_mask: the real edges.
        graph_mask: the real graphs; only the last batch of an epoch lacks any.
        indices: each graph's position in the data set; -1 for padding.
    """

    adjacency: SparseMatrix
    node_features: Shaped[np.ndarray, "n ..."] | None
    edge_features: Shaped[np.ndarray, "edges ..."] | None
    labels: Shaped[np.ndarray, "graphs ..."] | None
    graph_index: Int32[np.ndarray, " n"]
    node_mask: Bool[np.ndarray, " n"]
    edge_mask: Bool[np.ndarray, " edges"]
    graph_mask: Bool[np.ndarray, " graphs"]
    indices: Int32[np.ndarray, " graphs"]


class Minibatches:
    """An iterable of `Batch`. Each pass over it is one epoch, shuffled afresh.

    Batches come in at most four shapes, all of which the first epoch uses, so later epochs compile
    nothing.

    Args:
        graphs: anything that `as_sparse` takes.
        batch_size: graphs in a batch.
        node_features: for each graph, an array with one row for each node.
        edge_features: for each graph, an array with one row for each of `as_sparse(graph).edges`.
        labels: an array with one row for each graph.
        shuffle: False keeps the order, as for evaluation.
        seed: fixes the order of every epoch.
        directed: as in `as_sparse`. One directed graph makes every batch directed.

    Examples:
        >>> batches = gsp.Minibatches([np.ones((n, n)) for n in (2, 3, 4)], 2, labels=[0, 1, 0])
        >>> [batch.graph_mask.tolist() for batch in batches]
        [[True, True], [True, False]]
    """

    def __init__(
        self,
        graphs: Iterable[Any],
        batch_size: int,
        *,
        node_features: Iterable[ArrayLike] | None = None,
        edge_features: Iterable[ArrayLike] | None = None,
        labels: ArrayLike | None = None,
        shuffle: bool = True,
        seed: int = 0,
        directed: bool | None = None,
    ) -> None:
        self.batch_size, self._seed = as_count(batch_size, "batch_size", 1), as_count(seed, "seed")
        self._shuffle, self._epochs = shuffle, 0
        graphs = as_list(graphs)
        matrix, counts, directed = block_diagonal(graphs, directed)
        A = lay_out(matrix, directed=directed, renumber=False)
        # A last block with nothing in it fills the last batch.
        self._blocks, self._count = Blocks(A, np.r_[counts, 0]), len(counts)
        self._needs = np.transpose(self._blocks.counts)
        self._nodes = _aligned(node_features, counts, "node_features", "nodes")
        edges = "arcs" if A.directed else "undirected edges"
        self._edges = _aligned(edge_features, self._blocks.counts.arcs[:-1], "edge_features", edges)
        if self._edges is not None:
            self._edges = _in_sorted_order(self._edges, self._blocks.counts.arcs[:-1], graphs)
        self._labels = None
        if labels is not None:
            rows = as_data(np.asarray(labels), "labels")
            if rows.shape[:1] != (self._count,):
                raise ValueError(f"labels has shape {rows.shape}, but there are {self._count} graphs.")
            self._labels = np.concatenate([rows, np.zeros_like(rows[:1])])
        self._shapes, self._first_shapes = self._choose_shapes()

    def __len__(self) -> int:
        return math.ceil(self._count / self.batch_size)

    def __iter__(self) -> Iterator[Batch]:
        self._epochs += 1
        return self.epoch(self._epochs - 1)

    def epoch(self, number: int) -> Iterator[Batch]:
        """Yield the batches of one epoch, counted from 0, as when resuming a run."""
        table = self._table(as_count(number, "number"))
        fits = (self._needs[table].sum(1)[:, None] <= self._shapes).all(2)
        shapes = self._first_shapes if number == 0 else fits.argmax(1)
        for members, shape in zip(table, self._shapes[shapes], strict=True):
            yield self._batch(members, Sizes(*shape.tolist()))

    def _table(self, epoch: int) -> np.ndarray:
        rng = np.random.default_rng([self._seed, epoch])
        order = rng.permutation(self._count) if self._shuffle else np.arange(self._count)
        padded = np.pad(order, (0, -self._count % self.batch_size), constant_values=self._count)
        return padded.reshape(-1, self.batch_size)

    def _choose_shapes(self) -> tuple[np.ndarray, np.ndarray]:
        """Return ascending shapes, the last of which holds any batch, and the first epoch's choices."""
        needs = self._needs[self._table(0)].sum(1)
        worst = np.sort(self._needs, 0)[-self.batch_size :].sum(0) if self._shuffle else needs.max(0)
        *others, heaviest = np.argsort((needs / np.maximum(needs.mean(0), 1)).max(1))
        shapes: list[np.ndarray] = []
        choices, done = np.zeros(len(needs), int), 0
        for share in _SHARES:
            if (end := int(share * len(others))) > done:
                choices[others[done:end]], done = len(shapes), end
                held = needs if share == 1 else needs[others[:end]]
                shapes.append(np.minimum(held.max(0), worst))
        choices[heaviest] = len(shapes)
        return -(-np.array([*shapes, worst]) // ALIGNMENT) * ALIGNMENT, choices

    def _batch(self, members: np.ndarray, sizes: Sizes) -> Batch:
        A, nodes, edges = self._blocks.regroup_one(members, sizes)
        layout = dataclasses.replace(A.layout, num_graphs=self.batch_size)
        real, node_mask = members < self._count, np.arange(sizes.nodes) < len(nodes.source)
        return Batch(
            adjacency=dataclasses.replace(A, layout=layout),
            node_features=None if self._nodes is None else nodes.copy_rows(self._nodes),
            edge_features=None if self._edges is None else edges.copy_rows(self._edges),
            labels=None if self._labels is None else self._labels[members],
            graph_index=np.where(node_mask, np.asarray(layout.graph_index), -1),
            node_mask=node_mask,
            edge_mask=np.arange(sizes.arcs) < len(edges.source),
            graph_mask=real,
            indices=np.where(real, members, -1).astype(np.int32),
        )


def _aligned(
    arrays: Iterable[ArrayLike] | None, counts: np.ndarray, name: str, items: str
) -> np.ndarray | None:
    if arrays is None:
        return None
    joined, lengths = join_rows(arrays, name)
    if len(lengths) != len(counts):
        raise ValueError(f"{name} has {len(lengths)} arrays, but there are {len(counts)} graphs.")
    if (lengths != counts).any():
        k = np.argmax(lengths != counts)
        raise ValueError(f"{name} has {lengths[k]} rows for graph {k}, which has {counts[k]} {items}.")
    return joined


def _in_sorted_order(rows: np.ndarray, counts: np.ndarray, graphs: list[Any]) -> np.ndarray:
    """Follow the edges of a transpose or a Laplacian, which batching sorts."""
    parts = np.split(rows, np.cumsum(counts)[:-1])
    for k, graph in enumerate(graphs):
        if isinstance(graph, SparseMatrix):
            ends = np.asarray(edge_ends(jax.device_get(graph)))
            parts[k] = parts[k][np.lexsort(ends[::-1])] if ends.shape[1] == len(parts[k]) else parts[k]
    return np.concatenate(parts)
