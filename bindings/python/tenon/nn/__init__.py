"""Layers, and the containers that hold their parameters, as in `torch.nn`."""

from . import functional, utils

__all__ = ["functional", "utils"]
