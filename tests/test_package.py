import subprocess
import sys


def test_import_is_light_and_leaves_jax_alone():
    script = """
import sys
import jax
before = dict(jax.config.values)
import gsp_jax
assert not {"flax", "matplotlib", "networkx", "pandas"} & set(sys.modules)
assert all(jax.config.values[name] == value for name, value in before.items())
jax.config.update("jax_num_cpu_devices", 2)  # Raises if a device has been touched.
assert all(hasattr(gsp_jax, name) for name in [*gsp_jax.__all__, "datasets", "io", "nn", "plot"])
"""
    subprocess.run([sys.executable, "-c", script], check=True)
