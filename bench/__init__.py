"""Times Tenon beside PyTorch. Run `make bench`, or `make bench ROWS=exp`."""
