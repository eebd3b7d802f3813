"""What a manager does to a project: connecting it, steering it, and leaving."""
