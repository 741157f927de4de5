# %% [markdown]
# # Wavelets on the Minnesota roads
#
# Graph wavelets are local in both space and frequency. Here they find the border of a region on David
# Gleich's road network, and remove noise from it.

# %%
import jax
import matplotlib.pyplot as plt
import numpy as np

import gsp_jax as gsp

A, coordinates = gsp.datasets.minnesota()
L = gsp.laplacian(A)
lmax = gsp.spectral_bound(L)
longitude, latitude = coordinates.T

# %% [markdown]
# ## A bank and its atoms
#
# Hammond's bank has one low-pass filter and four wavelets. Its lower frame bound is above zero, so it loses
# nothing. An atom is a filter's response to an impulse; the finer the scale, the smaller its reach.

# %%
bank = gsp.kernels.hammond(lmax, 4)
labels = ["low-pass", "coarsest wavelet", "second", "third", "finest"]
gsp.plot.response(bank, lmax, labels=labels)
print("frame bounds {:.2f} and {:.2f}".format(*gsp.frame_bounds(bank, lmax)))

node = np.argmin(np.hypot(longitude + 94.5, latitude - 46.3))
gsp.plot.coefficients(A, gsp.atoms(L, bank, node), coordinates, labels=labels, title="Atoms at one junction")

# %% [markdown]
# ## Finding a border
#
# The signal is one in the north-west and zero elsewhere. Wavelets vanish on constants, so their coefficients
# gather along the border. `reconstruct` gets the signal back.

# %%
clean = (latitude > 46.2 + 0.45 * (longitude + 94.5)).astype(np.float32)
c = gsp.apply_filter(L, bank, clean)
gsp.plot.coefficients(A, c, coordinates, labels=labels, title="Coefficients of a step")

error = np.linalg.norm(gsp.reconstruct(L, bank, c) - clean) / np.linalg.norm(clean)
print(f"relative error of the reconstruction: {error:.1e}")
assert error < 1e-4

# %% [markdown]
# ## Denoising
#
# White noise spreads over all the coefficients, in proportion to each atom's norm. Dropping those within
# three deviations of zero needs no tuning, and does about as well as Tikhonov smoothing with the weight that
# is best in hindsight.

# %%
sigma = 0.2
noisy = clean + sigma * np.random.default_rng(0).normal(size=len(clean)).astype(np.float32)
deviations = sigma * gsp.atom_norms(L, bank, key=jax.random.key(0))
wavelets = gsp.wavelet_denoise(L, bank, noisy, 3 * deviations, mode="hard")
smoothed = gsp.apply_filter(L, gsp.kernels.tikhonov(np.geomspace(0.3, 30, 15)), noisy)


def rmse(x):
    return float(np.sqrt(np.mean((x - clean) ** 2)))


results = {"noisy": noisy, "Tikhonov": min(smoothed, key=rmse), "wavelets": wavelets}
titles = [f"{name}: RMSE {rmse(x):.3f}" for name, x in results.items()]
print(*titles, sep="\n")
gsp.plot.coefficients(A, list(results.values()), coordinates, labels=titles, vmin=0, vmax=1)
assert rmse(wavelets) < rmse(noisy) / 2

# %% [markdown]
# ## Bands that follow the spectrum
#
# Evenly spaced bands hold very different numbers of eigenvalues. `adapted` warps them by an estimate of the
# eigenvalues' distribution, which needs no decomposition, and the bank stays tight.

# %%
fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3), layout="constrained", sharey=True)
density, edges = gsp.spectral_density(L, 30)
banks = {"even": gsp.kernels.itersine(lmax, 6), "adapted": gsp.kernels.adapted(L, gsp.kernels.itersine(1, 6))}
for ax, (name, bands) in zip((left, right), banks.items(), strict=True):
    ax.stairs(density / density.max(), edges, fill=True, color="0.9")
    gsp.plot.response(bands, lmax, ax=ax, title=f"{name} bands over the spectral density")
plt.show()
