"""Simplifying ops that join or split tensors."""
