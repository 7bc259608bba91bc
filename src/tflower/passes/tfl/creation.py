"""Simplifying constants, and ops that make a tensor from a few numbers."""
