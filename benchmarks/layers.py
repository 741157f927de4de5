"""`nn.ChebConv`, forward and backward, beside PyG's and beside one on PyTorch's CSR product."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import torch
from flax import nnx
from torch_geometric.nn import ChebConv
from torch_geometric.utils import from_scipy_sparse_matrix

import gsp_jax as gsp
from benchmarks import graphs, peers
from benchmarks.timing import assert_agree, geometric_mean, header, race, row

# Family, nodes, features in and out, order.
CASES = [
    ("neighbour", 3_000, 1433, 16, 2),
    ("neighbour", 3_000, 16, 64, 3),
    ("community", 20_000, 128, 7, 5),
    ("grid", 50_000, 3, 32, 8),
    ("neighbour", 100_000, 64, 16, 3),
    ("neighbour", 100_000, 32, 32, 3),
    ("power law", 100_000, 64, 16, 3),
    ("power law", 100_000, 16, 64, 3),
]


class SymmetricProduct(torch.autograd.Function):
    """Its backward pass is the same CSR product, which PyTorch's own would first transpose."""

    @staticmethod
    def forward(context, M, x):
        context.M = M
        return M @ x

    @staticmethod
    def backward(context, cotangent):
        return None, context.M @ cotangent.contiguous()


def torch_layer(M, kernel, bias, x):
    """Run the recurrence on the narrow side, with a ready Laplacian."""
    product = partial(SymmetricProduct.apply, M)
    if kernel.shape[2] < kernel.shape[1]:
        z = (x @ kernel.permute(1, 0, 2).flatten(1)).split(kernel.shape[2], 1)
        current, previous = z[-1].contiguous(), 0
        for term in z[-2:0:-1]:
            current, previous = torch.add(term - previous, product(current), alpha=2), current
        return z[0] - previous + product(current) + bias
    terms = [x, product(x)]
    while len(terms) < len(kernel):
        terms.append(2 * product(terms[-1]) - terms[-2])
    y = bias
    for term, weights in zip(terms, kernel, strict=True):
        y = torch.addmm(y, term, weights)
    return y


def compare(family, n, inputs, outputs, order):
    A = graphs.adjacency(family, n)
    linked = A.sum(1) > 0  # PyG gives an isolated node another Laplacian.
    A = A[linked][:, linked]
    x = np.random.default_rng(0).normal(size=(A.shape[0], inputs)).astype(np.float32)
    structure, state = nnx.split(layer := gsp.nn.ChebConv(inputs, outputs, order, rngs=nnx.Rngs(0)))
    step = jax.jit(jax.grad(lambda state, A, x: (nnx.merge(structure, state)(A, x) ** 2).mean()))

    kernel, bias = (torch.tensor(np.array(p[...]), requires_grad=True) for p in (layer.kernel, layer.bias))
    csr, features = peers.torch_csr(graphs.scaled_laplacian(A)), torch.tensor(x)
    pyg, edges = ChebConv(inputs, outputs, order + 1), from_scipy_sparse_matrix(A)
    for linear, weights in zip(pyg.lins, kernel.detach(), strict=True):
        linear.weight.data = weights.T.contiguous()

    def backward(y, parameters):
        return torch.autograd.grad(y.square().mean(), parameters)

    contestants = {
        "ours": partial(step, state, gsp.as_sparse(A), jnp.asarray(x)),
        "PyG": lambda: backward(pyg(features, *edges, lambda_max=2.0), [*pyg.lins.parameters(), pyg.bias]),
        "Torch": lambda: backward(torch_layer(csr, kernel, bias, features), [kernel, bias]),
    }
    expected = contestants["ours"]()["kernel"][...]
    assert_agree("PyG", torch.stack(contestants["PyG"]()[:-1]).mT, expected)
    assert_agree("Torch", contestants["Torch"]()[0], expected)
    return race(contestants, budget=0.6)


def main():
    header("Graph", "Nodes", "Features", "Order", "ms", "× PyG", "× Torch")
    ratios = []
    for family, n, inputs, outputs, order in CASES:
        times = compare(family, n, inputs, outputs, order)
        ratios.append([times[name] / times["ours"] for name in ("PyG", "Torch")])
        row(family, n, f"{inputs} → {outputs}", order, times["ours"], *ratios[-1])
    row("**geometric mean**", "", "", "", "", *map(geometric_mean, np.transpose(ratios)))


if __name__ == "__main__":
    main()
