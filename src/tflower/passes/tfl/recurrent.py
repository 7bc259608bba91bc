"""Simplifying fused recurrent ops."""
