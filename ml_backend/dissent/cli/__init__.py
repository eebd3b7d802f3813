"""The dissent command."""
