"""Quantization as users ask for it: calibration, the choice of methods, and the report."""
