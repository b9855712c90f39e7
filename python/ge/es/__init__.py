"""Builds graphs by calling operators on values."""

from ge.es import graph_builder, ops
from ge.es._value import Value
from ge.es.graph_builder import GraphBuilder

__all__ = ["GraphBuilder", "Value", "graph_builder", "ops"]
