"""The text encoder: torch and transformers."""
