"""Optimisers and schedules of the learning rate, as in `torch.optim`."""

from . import lr_scheduler
from ._methods import SGD, Adagrad, Adam, AdamW, RMSprop
from .optimizer import Optimizer

__all__ = ["SGD", "Adagrad", "Adam", "AdamW", "Optimizer", "RMSprop", "lr_scheduler"]
