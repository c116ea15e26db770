"""TensorFlow's operators, on Tenon's tensors."""

from . import math

__all__ = ["math"]
