"""Embeddings and other lookups."""
