"""The C examples as users of other frameworks would write them, each with the example's output."""
