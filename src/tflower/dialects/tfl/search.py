"""Ops that find, rank or suppress elements."""
