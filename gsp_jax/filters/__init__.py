"""Spectral filters: kernels, their polynomial approximations, and the recurrence that runs them."""
