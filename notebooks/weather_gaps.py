# %% [markdown]
# # Noise and gaps in weather records
#
# Hourly temperatures of January 2014 at 37 stations in Brittany, from the Molene data set of
# Girault (2015). Nearby stations are linked. Settings are tuned on the first half of the month, and
# every error below is measured on the second.

# %%
import jax
import jax.numpy as jnp
import matplotlib.pyplot as plt
import numpy as np
from scipy.spatial.distance import cdist

import gsp_jax as gsp

rng = np.random.default_rng(0)
weather = gsp.datasets.molene()
A, celsius = weather.adjacency, weather.temperatures - 273.15
L = gsp.laplacian(A)
early, late = np.array_split(celsius, 2, axis=1)
# A station's lasting difference from the region, from its height and exposure, is not smooth.
offset = (early - early.mean(0)).mean(1, keepdims=True)


def rms(error):
    return float(np.sqrt(np.mean(np.square(error))))


# %% [markdown]
# ## Denoising
#
# We add noise of 1.5 degrees. The plain baseline shrinks each station towards that hour's regional
# mean. Both methods get the stations' offsets and one tuned number.

# %%
noisy_early, noisy_late = (part + 1.5 * rng.normal(size=part.shape) for part in (early, late))
gammas = jnp.geomspace(0.05, 50, 19)


def on_the_graph(f, gamma):
    return offset + gsp.denoise(L, f - offset, gamma)


def towards_the_mean(f, gamma):
    return offset + (f - offset + gamma * (f - offset).mean(0)) / (1 + gamma)


print(f"{'noisy':>18}: {rms(noisy_late - late):.2f} degrees")
fig, ax = plt.subplots(figsize=(6, 3.5), layout="constrained")
for method in (towards_the_mean, on_the_graph):
    name = method.__name__.replace("_", " ")
    errors = [rms(method(noisy_early, gamma) - early) for gamma in gammas]
    best = gammas[np.argmin(errors)]
    print(f"{name:>18}: {rms(method(noisy_late, best) - late):.2f} degrees, with gamma = {best:.2f}")
    ax.semilogx(gammas, errors, label=name)
ax.set(xlabel="gamma", ylabel="error in the first half (°C)")
ax.legend()

# %% [markdown]
# ## Filling gaps
#
# Three readings in ten go missing, different ones each hour. The baselines are the mean of the stations
# that did report, and the nearest of them.

# %%
known = rng.random(late.shape) > 0.3
gappy = np.where(known, late - offset, np.nan)

longitude, latitude = weather.coordinates.T
places = np.c_[longitude * np.cos(np.radians(latitude.mean())), latitude]
nearest = np.where(known, cdist(places, places)[:, :, None], np.inf).argmin(1)
estimates = {
    "regional mean": offset + np.nanmean(gappy, 0),
    "nearest station": offset + np.take_along_axis(gappy, nearest, 0),
    "inpaint": offset + gsp.inpaint(L, gappy, known),
}

# %% [markdown]
# `inpaint` has gradients for the weights, so the first half of the month can teach the graph which
# neighbours to trust.

# %%
practice = rng.random(early.shape) > 0.3


def reweighted(logs):
    return gsp.laplacian(A.with_weights(A.weights * jnp.exp(logs)))


@jax.jit
@jax.grad
def slope(logs):
    return jnp.mean((offset + gsp.inpaint(reweighted(logs), early - offset, practice) - early) ** 2)


logs = jnp.zeros_like(A.weights)
for _ in range(40):
    logs -= 100 * slope(logs)
estimates["inpaint, learned"] = offset + gsp.inpaint(reweighted(logs), gappy, known)

for name, estimate in estimates.items():
    print(f"{name:>18}: {rms((estimate - late)[~known]):.2f} degrees")

# %%
hour = late.std(0).argmax()
views = {
    "reported (gaps in black)": (offset + gappy)[:, hour],
    "filled": estimates["inpaint, learned"][:, hour],
    "measured": late[:, hour],
}
style = {"vmin": late[:, hour].min(), "vmax": late[:, hour].max(), "cmap": "plasma", "label": "°C"}
fig, panels = plt.subplots(1, 3, figsize=(13, 3.5), layout="constrained")
for ax, (title, f) in zip(panels, views.items(), strict=True):
    gsp.plot.signal(A, f, places, ax=ax, title=title, **style)
