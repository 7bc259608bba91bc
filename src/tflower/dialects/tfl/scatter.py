"""Ops that write elements to given positions."""
