"""Wan, Kim and Kang's regression on rates of disagreement."""
