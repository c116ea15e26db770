"""Aids to training."""

from . import checkpoint

__all__ = ["checkpoint"]
