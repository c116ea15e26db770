"""Helpers for training, as in `torch.nn.utils`."""

__all__: list[str] = []
