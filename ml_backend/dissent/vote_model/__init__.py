"""The model of votes, and what it says of panels, labels and groups."""
