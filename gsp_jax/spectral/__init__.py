"""Laplacians, the Fourier basis and what is computed in it."""
