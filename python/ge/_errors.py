"""Errors raised from Python, in the form that the engine gives its own."""

from ge._native import Error


def error(cause: str, fix: str) -> Error:
    return Error(f"{cause}\n  fix: {fix}")
