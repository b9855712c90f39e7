"""Builds graphs by calling operators on values."""

from ge.es import graph_builder, ops
from ge.es._control import if_, while_
from ge.es._editor import GraphEditor, Node
from ge.es._formula import formula
from ge.es._prototype import Prototype
from ge.es._value import Value
from ge.es.graph_builder import GraphBuilder

__all__ = [
    "GraphBuilder",
    "GraphEditor",
    "Node",
    "Prototype",
    "Value",
    "formula",
    "graph_builder",
    "if_",
    "ops",
    "while_",
]
