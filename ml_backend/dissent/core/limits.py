"""The largest inputs that Dissent takes. Each lies well above what real projects bring."""

LARGEST_ID = 2**31 - 1
MOST_VOTES = 100
"""For one task."""
