"""The calls that each operator is compared on: for each name, a function of a Maker."""

import importlib
import pkgutil

SAMPLES = {}
for found in pkgutil.iter_modules(__path__):
    SAMPLES |= importlib.import_module(f"{__name__}.{found.name}").SAMPLES
