"""Quantized constants, and moving between real and quantized values."""
