"""Graphs, tensors and their types."""

from ge._native import Graph, Node
from ge.graph._tensor import Tensor
from ge.graph.types import DataType, Format

__all__ = ["DataType", "Format", "Graph", "Node", "Tensor"]
