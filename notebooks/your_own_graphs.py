# %% [markdown]
# # Your own graphs
#
# From a NetworkX graph, a point cloud, an image and a correlation matrix to a filtered signal and its
# picture.

# %%
import matplotlib.pyplot as plt
import networkx as nx
import numpy as np

import gsp_jax as gsp

rng = np.random.default_rng(0)

# %% [markdown]
# ## A NetworkX graph
#
# Rows follow `list(G)`, so a signal is a list in that order. Here heat spreads from the Medici through
# the marriages of Florentine families, a data set of Breiger and Pattison (1986) that comes with
# NetworkX.

# %%
G = nx.florentine_families_graph()
A = gsp.as_sparse(G)
heat = gsp.apply_filter(gsp.laplacian(A), gsp.kernels.heat(0.5), [name == "Medici" for name in G])
gsp.plot.signal(A, heat, nodes=list(G), label="heat")

# %% [markdown]
# ## A point cloud
#
# Nearest neighbours follow a rolled-up sheet, so smoothing removes noise without mixing its layers.

# %%
angle, depth = rng.uniform(1.5 * np.pi, 4.5 * np.pi, 3000), rng.uniform(0, 15, 3000)
points = np.c_[angle * np.cos(angle), depth, angle * np.sin(angle)]
clean = np.sin(angle / 1.5)
noisy = clean + 0.5 * rng.normal(size=len(clean))

A = gsp.knn_graph(points, 10)
smooth = gsp.apply_filter(gsp.laplacian(A), gsp.kernels.tikhonov(3), noisy)

fig, panels = plt.subplots(1, 2, figsize=(10, 4), layout="constrained", subplot_kw={"projection": "3d"})
for ax, f in zip(panels, [noisy, smooth], strict=True):
    gsp.plot.signal(A, f, points, ax=ax, title=f"error {np.std(f - clean):.2f}", vmin=-1.5, vmax=1.5)
    ax.view_init(10, -75)

# %% [markdown]
# ## An image
#
# On a plain grid, heat blurs the rim of the disc. `image_graph` weakens the links across it.

# %%
rows, columns = np.mgrid[:64, :64]
disc = 1.0 * (np.hypot(rows - 32, columns - 32) < 20)
image = disc + 0.1 * rng.normal(size=disc.shape)

fig, panels = plt.subplots(1, 3, figsize=(10, 3.4), layout="constrained")
graphs = {"grid": gsp.generators.grid(64).adjacency, "image graph": gsp.image_graph(image, sigma=0.2)}
results = {"noisy": image}
for name, A in graphs.items():
    results[name] = gsp.apply_filter(gsp.laplacian(A), gsp.kernels.heat(3), image.ravel()).reshape(64, 64)
for ax, (name, result) in zip(panels, results.items(), strict=True):
    ax.imshow(result, cmap="gray", vmin=-0.2, vmax=1.2)
    ax.set(title=f"{name}: error {np.std(result - disc):.3f}", xticks=[], yticks=[])

# %% [markdown]
# ## A correlation matrix
#
# Sixty simulated sensors on a loop each pick up some of their neighbours' activity. Every pair is
# correlated a little, by chance. Keeping each sensor's strongest links brings the loop back, and one
# reading is mostly low frequencies on it.

# %%
loop = gsp.laplacian(gsp.generators.ring(60).adjacency)
readings = gsp.apply_filter(loop, gsp.kernels.heat(2), rng.normal(size=(60, 400)))
A = gsp.keep_strongest(np.corrcoef(readings), 4)
eigenvalues, U = gsp.fourier_basis(gsp.laplacian(A))

fig, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
gsp.plot.signal(A, readings[:, 0], ax=left, title="One reading")
gsp.plot.spectrum(eigenvalues, gsp.gft(U, readings[:, 0]), ax=right, title="Its Fourier transform")
plt.show()
