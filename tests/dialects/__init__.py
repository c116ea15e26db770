"""Each dialect against its own framework, in an environment of its own."""
