"""Timing side by side, and printing the results as Markdown."""

import time

import jax
import numpy as np


def seconds(run):
    start = time.perf_counter()
    jax.block_until_ready(run())
    return time.perf_counter() - start


def race(contestants, *, budget=1.0, rounds=3):
    """Return each contestant's best time in ms.

    They take turns, so a slow spell of the machine falls on all of them. Each gets about `budget`
    seconds, and at least one run. The caller has already run them once, to compare their outputs.
    """
    best, spent = dict.fromkeys(contestants, np.inf), dict.fromkeys(contestants, 0.0)
    for _ in range(rounds):
        for name, run in contestants.items():
            if spent[name] > 4 * budget:
                continue
            time.sleep(0.03)  # Lets the last contestant's threads stop spinning.
            share = 0.0
            while share < budget / rounds:
                elapsed = seconds(run)
                best[name], share = min(best[name], elapsed), share + elapsed
            spent[name] += share
    return {name: 1e3 * value for name, value in best.items()}


def assert_agree(name, result, expected, tol=1e-4):
    """Stop unless a peer's output is ours, relative to its norm."""
    result, expected = np.asarray(result), np.asarray(expected)
    error = np.linalg.norm(result.reshape(expected.shape) - expected) / np.linalg.norm(expected)
    if not error <= tol:
        raise AssertionError(f"{name} differs by {error:.2g}")


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def header(*titles):
    print()
    row(*titles)
    print("|" + "---|" * len(titles))


def row(*cells):
    def show(cell):
        if isinstance(cell, float):
            return f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}"
        return f"{cell:,}" if isinstance(cell, int) else str(cell)

    print("| " + " | ".join(map(show, cells)) + " |", flush=True)
