"""MindSpore's operators, beside MindSpore itself or a rendering in PyTorch."""
