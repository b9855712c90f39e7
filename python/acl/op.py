"""Calls of single operators, which are all refused."""

from typing import NoReturn

from acl import _c


def __getattr__(name: str) -> NoReturn:
    _c.refuse(
        __name__,
        name,
        "calls of single operators are not supported",
        "put the operator in a graph with ge.es, and run that",
    )
