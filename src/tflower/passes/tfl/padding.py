"""Simplifying ops that add a border."""
