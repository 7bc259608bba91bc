"""The ops, by dialect."""
