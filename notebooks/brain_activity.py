# %% [markdown]
# # Brain activity, smooth and rough on the connectome
#
# One subject's resting BOLD series in 94 regions, and the fibre counts between those regions (Cakan et
# al. 2021). `denoise` splits each scan into a part that follows the wiring and a remainder that does
# not.

# %%
import matplotlib.pyplot as plt
import numpy as np

import gsp_jax as gsp

rng = np.random.default_rng(0)
brain = gsp.datasets.brain()
A = gsp.symmetrize(brain.adjacency)
# Fibre counts have no natural unit: scale the mean degree to one.
A = A.with_weights(A.weights / (A @ np.ones(A.shape[0])).mean())
L = gsp.laplacian(A)

bold = (brain.bold - brain.bold.mean(1, keepdims=True)) / brain.bold.std(1, keepdims=True)
# The mean over regions is smooth on any graph, so it would say nothing about this one.
bold -= bold.mean(0)

# %% [markdown]
# ## The split
#
# The smooth part keeps 1 / (1 + gamma lambda) of each frequency, so with gamma = 1 the two parts cross
# at the mean eigenvalue.

# %%
smooth = np.asarray(gsp.denoise(L, bold, 1.0))
rough = bold - smooth

fig, panels = plt.subplots(3, figsize=(10, 7), sharex=True, layout="constrained")
for ax, (name, part) in zip(panels, {"BOLD": bold, "smooth": smooth, "rough": rough}.items(), strict=True):
    frequency = gsp.smoothness(L, part).sum() / (part**2).sum()
    image = ax.imshow(part, aspect="auto", cmap="coolwarm", vmin=-2, vmax=2)
    ax.set(title=f"{name}: mean frequency {frequency:.2f}", ylabel="region")
panels[-1].set_xlabel("scan")
fig.colorbar(image, ax=panels, label="standard deviations")

# %% [markdown]
# ## Does the wiring matter?
#
# Any signal has a smooth part. For comparison, hand the same series to the wrong regions. That
# breaks both the likeness of linked regions and any relation between a region's degree and its variance,
# so the gap measures the two together.


# %%
def smooth_share(f):
    """Return the share of the energy in the smooth part, as its inner product with the whole."""
    return float((f * gsp.denoise(L, f, 1.0)).sum() / (f**2).sum())


observed = smooth_share(bold)
shuffled = np.array([smooth_share(rng.permutation(bold)) for _ in range(50)])
print(f"smooth share {observed:.3f}; shuffled {shuffled.mean():.3f}, at most {shuffled.max():.3f}")

# %% [markdown]
# A region's own share is high when it moves with its neighbours, but also when it has few fibres, since
# the filter then leaves it alone. Read it against the degree.

# %%
fig, (left, right) = plt.subplots(1, 2, figsize=(10, 3.5), layout="constrained")
left.hist(shuffled, 12, color="grey", label="regions shuffled")
left.axvline(observed, color="C3", label="as measured")
left.set(xlabel="smooth share of the energy", ylabel="shuffles")
left.legend()
right.scatter(A @ np.ones(len(bold)), (bold * smooth).sum(1) / (bold**2).sum(1), s=12)
right.set(xlabel="degree", ylabel="a region's smooth share")
