"""Turning the shapes in which votes are saved into tables that the one reader takes."""
