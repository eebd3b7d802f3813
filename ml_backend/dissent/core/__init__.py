"""Votes, scales, models and allocation, in NumPy and SciPy alone."""
