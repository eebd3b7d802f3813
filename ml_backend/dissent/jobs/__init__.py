"""Queues, workers and the schedule."""
