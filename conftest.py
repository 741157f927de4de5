"""Fixtures shared by the tests and the examples in docstrings."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx
from hypothesis import settings

import gsp_jax

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=10, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _example_names(doctest_namespace):
    doctest_namespace.update(gsp=gsp_jax, jax=jax, jnp=jnp, np=np, nnx=nnx)


@pytest.fixture(autouse=True, scope="module")
def _free_compiled_code():
    """Thousands of executables in one process would run into the limit on memory maps."""
    yield
    jax.clear_caches()


@pytest.fixture
def x64():
    with jax.enable_x64(True):
        yield


@pytest.fixture(params=["dense", "sparse"])
def form(request):
    """Turn a NumPy matrix into each form that the functions take."""
    return jnp.asarray if request.param == "dense" else gsp_jax.as_sparse
