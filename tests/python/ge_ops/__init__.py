"""What each GE operator should give, worked out with NumPy. test_ge_ops.py runs the cases."""

from ge_ops import elementwise, movement, reductions

__all__ = ["elementwise", "movement", "reductions"]
