# %% [markdown]
# # Learning a denoising filter
#
# Noisy readings on a sensor network are cleaned twice: by a Tikhonov filter, and by a Chebyshev
# filter that optax fits to examples. Both are judged on signals that neither has seen.

# %%
import jax
import jax.numpy as jnp
import matplotlib.pyplot as plt
import numpy as np
import optax

import gsp_jax as gsp

A, coordinates = gsp.generators.sensor(2000, 8, seed=0)
L = gsp.laplacian(A, "normalized")
L_scaled = gsp.rescale(L, 2)


def readings(key, count):
    """Return smooth fields of unit variance, and noisy copies of them."""
    field, noise = jax.random.normal(key, (2, A.shape[0], count))
    clean = gsp.apply_filter(L, gsp.kernels.heat(20.0), field)
    clean /= clean.std()
    return clean, clean + noise


def error(estimate, clean):
    return jnp.sqrt(jnp.mean((estimate - clean) ** 2))


train_clean, train_noisy = readings(jax.random.key(0), 32)
clean, noisy = readings(jax.random.key(1), 32)

# %% [markdown]
# An array of parameters makes a bank, so one call tries every strength of the Tikhonov filter.

# %%
gammas = jnp.geomspace(0.5, 50, 20)
candidates = gsp.apply_filter(L, gsp.kernels.tikhonov(gammas), train_noisy)
tikhonov = gsp.kernels.tikhonov(gammas[jax.vmap(error, (0, None))(candidates, train_clean).argmin()])

# %% [markdown]
# The learned filter starts from zero, and follows the gradient with respect to its coefficients.

# %%
optimizer = optax.adam(optax.cosine_decay_schedule(0.02, 300))


@jax.jit
def step(theta, state, L_scaled, noisy, clean):
    gradient = jax.grad(lambda theta: error(gsp.cheb_filter(L_scaled, theta, noisy), clean) ** 2)(theta)
    updates, state = optimizer.update(gradient, state)
    return optax.apply_updates(theta, updates), state


theta = jnp.zeros(21)
state = optimizer.init(theta)
for _ in range(300):
    theta, state = step(theta, state, L_scaled, train_noisy, train_clean)

estimates = {
    "noisy": noisy,
    "Tikhonov": gsp.apply_filter(L, tikhonov, noisy),
    "learned": gsp.cheb_filter(L_scaled, theta, noisy),
}
errors = {name: float(error(estimate, clean)) for name, estimate in estimates.items()}
for name, value in errors.items():
    print(f"{name:9} root-mean-square error {value:.3f}")
assert errors["learned"] < errors["Tikhonov"] < errors["noisy"]

# %%
figure, axes = plt.subplots(1, 4, figsize=(14, 3.4), layout="constrained")
panels = {"clean": clean, "noisy": noisy, "learned filter's output": estimates["learned"]}
for ax, (title, f) in zip(axes, panels.items(), strict=False):
    gsp.plot.signal(A, f[:, 0], coordinates, ax=ax, title=title, vmin=-3, vmax=3, colorbar=ax is axes[2])
responses = [tikhonov, lambda x: np.polynomial.chebyshev.chebval(np.asarray(x) - 1, theta)]
gsp.plot.response(responses, 2, ax=axes[3], labels=["Tikhonov", "learned"], title="filters")
figure.savefig("demo.png", dpi=90)
print("Saved demo.png")
