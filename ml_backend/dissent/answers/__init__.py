"""Kinds of answer: how each is read, compared, merged and shown."""
