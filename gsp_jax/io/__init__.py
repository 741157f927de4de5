"""Graphs and signals in standard file formats."""

from gsp_jax.io.graph import LabeledGraph, read_graph, write_graph
from gsp_jax.io.signals import read_signals

__all__ = ["LabeledGraph", "read_graph", "read_signals", "write_graph"]
