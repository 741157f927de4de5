"""Run every benchmark, each in a process of its own so that none inherits another's memory."""

import pkgutil
import subprocess
import sys

import benchmarks

SUPPORT = {"__main__", "graphs", "peers", "timing"}

for module in pkgutil.iter_modules(benchmarks.__path__):
    if module.name not in SUPPORT:
        print(f"\n## {module.name}", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{module.name}"], check=True)
