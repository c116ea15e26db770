"""Measures the error of each elementary and special function against mpmath."""
