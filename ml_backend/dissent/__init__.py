"""Dissent: predict which tasks annotators will disagree on, and spend votes there."""
