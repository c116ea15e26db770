"""The operators that MindSpore cannot run on a CPU, written in PyTorch from their documentation.
Each module's names that start with a capital are renderings."""

import importlib
import pkgutil

RENDERINGS = {}
for found in pkgutil.iter_modules(__path__):
    members = vars(importlib.import_module(f"{__name__}.{found.name}"))
    RENDERINGS |= {name: value for name, value in members.items() if name[0].isupper()}
