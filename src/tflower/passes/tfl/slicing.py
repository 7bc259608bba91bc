"""Simplifying ops that select some of a tensor's elements."""
