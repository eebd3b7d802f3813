"""Fit, judge and promote models."""
