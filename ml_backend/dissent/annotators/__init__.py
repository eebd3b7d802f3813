"""The people who vote: the roster, their quality and their profiles."""
