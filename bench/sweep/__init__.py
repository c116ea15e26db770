"""Times every operator that PyTorch has too. Run `make sweep`, or `make sweep ARGS="@linalg"`."""
