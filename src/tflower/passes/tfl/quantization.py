"""Simplifying ops that quantize."""
