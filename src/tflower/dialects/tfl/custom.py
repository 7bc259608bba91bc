"""Ops whose kernels are not builtin, and builtins that are only carried through."""
