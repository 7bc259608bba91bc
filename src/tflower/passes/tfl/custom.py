"""Turning `tf` ops into custom ops."""
