# %% [markdown]
# # ChebNet on Cora
#
# Two Chebyshev layers classify papers from their words and citations, with the settings of Kipf
# and Welling (2017). Cora is by Sen et al. (2008), in the split of Yang et al. (2016).

# %%
import jax
import matplotlib.pyplot as plt
import optax
from flax import nnx

import gsp_jax as gsp

data = jax.device_put(gsp.datasets.planetoid("cora", normalize=True))
print(data.adjacency, data.features)

# %% [markdown]
# The features stay sparse, through dropout and into the first layer.


# %%
class ChebNet(nnx.Module):
    def __init__(self, features, classes, *, rngs):
        self.first = gsp.nn.ChebConv(features, 16, order=2, rngs=rngs)
        self.second = gsp.nn.ChebConv(16, classes, order=2, rngs=rngs)
        self.dropout = gsp.nn.Dropout(0.5, rngs=rngs)

    def __call__(self, A, x):
        x = nnx.relu(self.first(A, self.dropout(x)))
        return self.second(A, self.dropout(x))


@nnx.jit
def step(model, optimizer, data):
    def loss(model):
        logits = model(data.adjacency, data.features)
        losses = optax.softmax_cross_entropy_with_integer_labels(logits, data.labels)
        return losses.mean(where=data.train_mask) + 2.5e-4 * (model.first.kernel[...] ** 2).sum()

    optimizer.update(model, nnx.grad(loss)(model))


@nnx.jit
def accuracy(model, data, mask):
    return (model(data.adjacency, data.features).argmax(1) == data.labels).mean(where=mask)


model = ChebNet(data.features.shape[1], 7, rngs=nnx.Rngs(0))
optimizer = nnx.Optimizer(model, optax.adam(0.01), wrt=nnx.Param)
history = []
for _ in range(100):
    model.train()
    step(model, optimizer, data)
    model.eval()
    history.append(float(accuracy(model, data, data.val_mask)))

test_accuracy = float(accuracy(model, data, data.test_mask))
print(f"Test accuracy {test_accuracy:.1%}")
assert test_accuracy > 0.79

# %%
_, ax = plt.subplots(figsize=(5, 3), layout="constrained")
ax.plot(history)
ax.set(xlabel="epoch", ylabel="validation accuracy")
plt.show()
