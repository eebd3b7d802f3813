"""Answers that are more than a label: regions, orders and free text."""
