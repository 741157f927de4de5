"""Filtering 1,000 small graphs, and a training epoch on PROTEINS."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import optax
import scipy.sparse as sp
import torch
from flax import nnx
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import ChebConv, global_mean_pool
from torch_geometric.utils import from_scipy_sparse_matrix

import gsp_jax as gsp
from benchmarks import graphs, peers
from benchmarks.timing import assert_agree, header, race, row


def filtering(smallest, largest, width):
    rng = np.random.default_rng(0)
    theta = (rng.normal(size=21) / np.arange(1, 22)).astype(np.float32)
    sizes = rng.integers(smallest, largest + 1, 1000)
    parts = [graphs.adjacency("neighbour", n, seed) for seed, n in enumerate(sizes)]
    signals = [rng.normal(size=(n, width)).astype(np.float32) for n in sizes]
    joined, ready = np.concatenate(signals), [peers.pygsp_graph(A) for A in parts]

    def prepare(A):
        return gsp.rescale(gsp.laplacian(A, "normalized"), 2)

    stack, mask = gsp.pad_batch(parts)
    mapped = jax.jit(jax.vmap(gsp.cheb_filter, (0, None, 0)))
    csr = peers.torch_csr(graphs.scaled_laplacian(sp.block_diag(parts, "csr")))
    on_device = jnp.asarray(theta)
    contestants = {
        "union": partial(
            gsp.cheb_filter, prepare(gsp.disjoint_union(parts)[0]), on_device, jnp.asarray(joined)
        ),
        "vmap": partial(mapped, jax.vmap(prepare)(stack), on_device, gsp.pad_signals(signals)),
        "Torch": partial(peers.torch_filter, csr, theta.tolist(), torch.tensor(joined).squeeze()),
        "PyGSP": lambda: [
            peers.pygsp_filter(G, theta, f.squeeze()) for G, f in zip(ready, signals, strict=True)
        ],
    }
    expected = contestants["union"]()
    assert_agree("vmap", contestants["vmap"]()[mask], expected)
    assert_agree("Torch", contestants["Torch"](), expected)
    assert_agree("PyGSP", np.concatenate(contestants["PyGSP"]()), expected)
    return race(contestants, budget=0.5)


class Classifier(nnx.Module):
    def __init__(self, features, hidden, order):
        rngs = nnx.Rngs(0)
        self.first = gsp.nn.ChebConv(features, hidden, order, rngs=rngs)
        self.second = gsp.nn.ChebConv(hidden, hidden, order, rngs=rngs)
        self.head = nnx.Linear(hidden, 2, rngs=rngs)

    def __call__(self, A, x):
        x = nnx.relu(self.second(A, nnx.relu(self.first(A, x))))
        return self.head(gsp.readout(x, A, "mean"))


class TorchClassifier(torch.nn.Module):
    def __init__(self, ours):
        super().__init__()
        self.layers = torch.nn.ModuleList()
        for layer in (ours.first, ours.second):
            self.layers.append(ChebConv(layer.in_features, layer.out_features, layer.order + 1))
            for linear, weights in zip(self.layers[-1].lins, np.array(layer.kernel[...]), strict=True):
                linear.weight.data = torch.tensor(weights.T.copy())
        self.head = torch.nn.Linear(ours.head.in_features, 2)
        self.head.weight.data = torch.tensor(np.array(ours.head.kernel[...]).T.copy())
        self.head.bias.data.zero_()

    def forward(self, batch):
        x = batch.x
        for layer in self.layers:
            x = layer(x, batch.edge_index, lambda_max=2.0).relu()
        return self.head(global_mean_pool(x, batch.batch))


def epoch(data, batch_size, hidden, order):
    model, optimizer = Classifier(3, hidden, order), optax.adam(1e-3)
    structure, parameters = nnx.split(model)
    batches = gsp.Minibatches(data.adjacencies, batch_size, node_features=data.features, labels=data.labels)

    @jax.jit
    def step(state, batch):
        def loss(parameters):
            logits = nnx.merge(structure, parameters)(batch.adjacency, batch.node_features)
            losses = optax.softmax_cross_entropy_with_integer_labels(logits, batch.labels)
            return losses.mean(where=batch.graph_mask)

        updates, moments = optimizer.update(jax.grad(loss)(state[0]), state[1])
        return optax.apply_updates(state[0], updates), moments

    def ours():
        state = start
        for batch in batches:
            state = step(state, batch)
        return state

    start, theirs = (parameters, optimizer.init(parameters)), TorchClassifier(model)
    items = [
        Data(torch.tensor(x), from_scipy_sparse_matrix(A)[0], y=int(label))
        for A, x, label in zip(data.adjacencies, data.features, data.labels, strict=True)
    ]
    loader, adam = DataLoader(items, batch_size, shuffle=True), torch.optim.Adam(theirs.parameters(), 1e-3)

    def pyg():
        for batch in loader:
            adam.zero_grad()
            torch.nn.functional.cross_entropy(theirs(batch), batch.y).backward()
            adam.step()

    # PyG gives an isolated node another Laplacian, so the check leaves out graphs that have one.
    linked = [k for k, A in enumerate(data.adjacencies[:64]) if A.sum(1).all()]
    union, _ = gsp.disjoint_union([data.adjacencies[k] for k in linked])
    expected = model(union, np.concatenate([data.features[k] for k in linked]))
    assert_agree("PyG", theirs(next(iter(DataLoader([items[k] for k in linked], 64)))).detach(), expected)
    ours(), pyg()
    return race({"ours": ours, "PyG": pyg})


def main():
    header("Nodes a graph", "Signals", "Union, ms", "× Torch", "× PyGSP", "`vmap` / union")
    for smallest, largest in [(10, 200), (90, 110)]:
        for width in (1, 16):
            times = filtering(smallest, largest, width)
            ratios = (times[name] / times["union"] for name in ("Torch", "PyGSP", "vmap"))
            row(f"{smallest} to {largest}", width, times["union"], *ratios)

    header("Batch", "Hidden", "Order", "Epoch, ms", "× PyG")
    data = gsp.datasets.tu("PROTEINS", attributes=False)
    for batch_size, hidden, order in [(32, 32, 2), (64, 64, 3), (128, 32, 5)]:
        times = epoch(data, batch_size, hidden, order)
        row(batch_size, hidden, order, times["ours"], times["PyG"] / times["ours"])


if __name__ == "__main__":
    main()
