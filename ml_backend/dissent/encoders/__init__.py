"""Pretrained networks that turn content into embeddings."""
