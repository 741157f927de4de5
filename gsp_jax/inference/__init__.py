"""Estimating signals and structure from noisy or partial measurements."""
