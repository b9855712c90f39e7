"""Interfaces that need the `onnx` package. `ge.load` reads ONNX models without it."""
