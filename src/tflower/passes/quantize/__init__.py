"""Quantization of `tfl` modules. What data says of a model is handed in as `Knowledge`."""
