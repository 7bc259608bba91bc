"""Bytes to IR and back, a package for each format."""
