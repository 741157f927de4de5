# %% [markdown]
# # Wavelet features for a cohort of dense graphs
#
# Each subject of a study has a dense graph on the same regions, such as a connectome, and some signals on it.
# One `vmap` turns the whole cohort into band energies. The cohort here is simulated, so the truth is known:
# the second group has stronger links between its four modules.

# %%
import jax
import jax.numpy as jnp
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import CenteredNorm

import gsp_jax as gsp

rng = np.random.default_rng(0)
subjects, regions, scans = 80, 60, 40
group = np.arange(subjects) % 2
module = np.arange(regions) // 15

between = (0.1 + 0.05 * group + 0.012 * rng.normal(size=subjects))[:, None, None]
weights = np.where(module[:, None] == module, 1, between) * rng.gamma(4, 1 / 4, (subjects, regions, regions))
upper = np.triu(weights, 1) * rng.lognormal(0, 0.3, (subjects, 1, 1))  # Each scanner has its own gain.
graphs = jnp.asarray(upper + upper.mT)
# Both groups' signals come from one distribution: a level for each module, plus noise.
signals = rng.normal(size=(subjects, 4, scans))[:, module] + 0.5 * rng.normal(size=(subjects, regions, scans))

# %% [markdown]
# ## One bank for everybody
#
# A bank fitted to each graph's own largest eigenvalue would give "band 2" another meaning in each subject.
# The normalised Laplacian ignores the gain and has its spectrum in [0, 2], so one bank serves all. It is
# tight, so a subject's band energies add up to the energy of the signals.
#
# A constant bank and `lmax` also let `apply_filter` choose its order under `vmap` and `jit`. `lmax` is
# checked for each graph: one whose spectrum went beyond it would get NaN.

# %%
LMAX = 2.0
bank = gsp.kernels.meyer(LMAX, 4)


def band_shares(A, f):
    """Return the share of the signals' energy in each band."""
    c = gsp.apply_filter(gsp.laplacian(A, "normalized"), bank, f, lmax=LMAX)
    return (c**2).sum((1, 2)) / (f**2).sum()


features = jax.jit(jax.vmap(band_shares))(graphs, signals)
assert features.shape == (subjects, 5)
assert np.allclose(features.sum(1), 1, atol=5e-3)

# %%
eigenvalues = jax.vmap(lambda A: gsp.fourier_basis(gsp.laplacian(A, "normalized")).eigenvalues)(graphs)
fig, (left, right) = plt.subplots(1, 2, figsize=(10, 3.2), layout="constrained")
gsp.plot.response(bank, LMAX, ax=left, eigenvalues=eigenvalues[:10].ravel(), title="The shared bank")
for g, name in enumerate(["weak links", "strong links"]):
    bands = np.arange(5) + 0.3 * g - 0.15 + rng.uniform(-0.08, 0.08, (subjects // 2, 5))
    right.plot(bands.ravel(), features[group == g].ravel(), ".", label=name)
right.set(xlabel="band", ylabel="share of the energy", title="One dot for each subject and band")
right.legend()

# %% [markdown]
# ## Telling the groups apart
#
# Stronger links between modules move the modules' signals to a higher band. A nearest-mean rule, fitted on
# half of the subjects, classifies the other half.

# %%
train = np.arange(subjects) < subjects // 2
means = np.stack([features[train & (group == g)].mean(0) for g in (0, 1)])
guess = np.linalg.norm(features[~train, None] - means, axis=2).argmin(1)
accuracy = (guess == group[~train]).mean()
print(f"held-out accuracy: {accuracy:.0%}")
assert accuracy > 0.8

# %% [markdown]
# ## Which links matter
#
# The features are differentiable in the weights. The gradient of the rule's score, averaged over the cohort,
# finds what was planted: links between modules raise it.

# %%
direction = means[1] - means[0]
gradient = jax.grad(lambda A, f: band_shares(gsp.symmetrize(A), f) @ direction)
saliency = (jax.jit(jax.vmap(gradient))(graphs, signals) * graphs.mean((1, 2), keepdims=True)).mean(0)
assert saliency[module[:, None] != module].mean() > 0 > saliency[module[:, None] == module].mean()

fig, ax = plt.subplots(figsize=(4.6, 3.6), layout="constrained")
image = ax.imshow(saliency, cmap="coolwarm", norm=CenteredNorm())
ax.set(xlabel="region", ylabel="region", title="Effect of each link on the score")
fig.colorbar(image)
plt.show()
