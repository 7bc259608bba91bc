"""Simplifying and outlining loops."""
