"""Compares Tenon with PyTorch. Run `python -m tests.conformance --help`."""
