"""Checking models against each other: `convert --verify`, and `diff`."""
