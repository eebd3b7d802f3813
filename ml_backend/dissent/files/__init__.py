"""Users' files and model folders."""
