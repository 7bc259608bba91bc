"""Fused recurrent cells and layers."""
