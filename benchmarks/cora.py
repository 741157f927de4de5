"""GCN and ChebNet on Cora with Kipf and Welling's settings: accuracy, and a step beside PyG's."""

from functools import partial

import jax
import numpy as np
import optax
import torch
import torch.nn.functional as F
from flax import nnx
from torch_geometric.nn import GCNConv
from torch_geometric.utils import from_scipy_sparse_matrix

import gsp_jax as gsp
from benchmarks import peers
from benchmarks.timing import assert_agree, header, race, row

DECAY, EPOCHS, WINDOW = 5e-4, 200, 10
MODELS = {"GCN": (gsp.nn.GCNConv, 81.5), "ChebNet": (partial(gsp.nn.ChebConv, order=2), 81.2)}
OPTIMIZER = optax.adam(0.01)


class Network(nnx.Module):
    def __init__(self, layer, seed):
        rngs = nnx.Rngs(seed)
        self.first = layer(1433, 16, use_bias=False, rngs=rngs)
        self.second = layer(16, 7, use_bias=False, rngs=rngs)
        self.dropout = gsp.nn.Dropout(0.5, rngs=rngs)

    def __call__(self, A, x, *, train):
        x = nnx.relu(self.first(A, self.dropout(x, deterministic=not train)))
        return self.second(A, self.dropout(x, deterministic=not train))


def objective(model, data, mask, *, train):
    logits = model(data.adjacency, data.features, train=train)
    losses = optax.softmax_cross_entropy_with_integer_labels(logits, data.labels)
    loss = losses.mean(where=mask) + DECAY / 2 * (model.first.kernel[...] ** 2).sum()
    return loss, (logits.argmax(1) == data.labels).mean(where=mask)


def trainer(layer):
    """Return functions to start from a seed, take a step and evaluate."""
    structure = nnx.graphdef(Network(layer, 0))

    def start(seed):
        _, parameters, rest = nnx.split(Network(layer, seed), nnx.Param, ...)
        return parameters, rest, OPTIMIZER.init(parameters)

    @jax.jit
    def step(state, data):
        def loss(parameters):
            model = nnx.merge(structure, parameters, state[1], copy=True)
            value = objective(model, data, data.train_mask, train=True)[0]
            return value, nnx.state(model, nnx.Not(nnx.Param))

        gradients, rest = jax.grad(loss, has_aux=True)(state[0])
        updates, moments = OPTIMIZER.update(gradients, state[2])
        return optax.apply_updates(state[0], updates), rest, moments

    @jax.jit
    def evaluate(state, data, mask):
        return objective(nnx.merge(structure, *state[:2]), data, mask, train=False)

    return start, step, evaluate


def accuracies(layer, data):
    start, step, evaluate = trainer(layer)
    for seed in range(10):
        state, history = start(seed), []
        for epoch in range(EPOCHS):
            state = step(state, data)
            history.append(float(evaluate(state, data, data.val_mask)[0]))
            if epoch > WINDOW and history[-1] > np.mean(history[-WINDOW - 1 : -1]):
                break
        yield 100 * float(evaluate(state, data, data.test_mask)[1])


def pyg_step(data, model, *, sparse):
    """Return a training step of PyG's GCN, after checking it against ours."""
    A, X = data.adjacency.to_scipy(), data.features.to_scipy()
    graph = peers.torch_csr(A) if sparse else from_scipy_sparse_matrix(A)[0]
    features = peers.torch_csr(X) if sparse else torch.tensor(X.toarray())
    labels, mask = torch.tensor(np.array(data.labels)).long(), torch.tensor(np.array(data.train_mask))
    first, second = (GCNConv(*size, cached=True, bias=False) for size in [(1433, 16), (16, 7)])
    for theirs, ours in [(first, model.first), (second, model.second)]:
        theirs.lin.weight.data = torch.tensor(np.array(ours.kernel[...]).T.copy())
    groups = [{"params": first.parameters(), "weight_decay": DECAY}, {"params": second.parameters()}]
    optimizer = torch.optim.Adam(groups, lr=0.01)

    def network(train):
        if sparse:
            kept = F.dropout(features.values(), 0.5, train)
            x = torch.sparse_csr_tensor(features.crow_indices(), features.col_indices(), kept, X.shape)
        else:
            x = F.dropout(features, 0.5, train)
        return second(F.dropout(first(x, graph).relu(), 0.5, train), graph)

    def step():
        optimizer.zero_grad()
        F.cross_entropy(network(True)[mask], labels[mask]).backward()
        optimizer.step()

    assert_agree("PyG", network(False).detach(), model(data.adjacency, data.features, train=False))
    return step


def main():
    data = jax.device_put(gsp.datasets.planetoid("cora", normalize=True))
    start, step, _ = trainer(gsp.nn.GCNConv)
    contestants = {
        "ours": partial(step, start(0), data),
        "PyG": pyg_step(data, Network(gsp.nn.GCNConv, 0), sparse=False),
        "PyG, CSR features and graph": pyg_step(data, Network(gsp.nn.GCNConv, 0), sparse=True),
    }
    for run in contestants.values():
        run()
    times = race(contestants)
    header("One GCN training step", "ms", "× ours")
    for name, time in times.items():
        row(name, time, time / times["ours"])

    header("Model", "Test accuracy, 10 seeds", "Published")
    for name, (layer, published) in MODELS.items():
        scores = list(accuracies(layer, data))
        row(name, f"{np.mean(scores):.1f} ± {np.std(scores):.1f}", published)


if __name__ == "__main__":
    main()
