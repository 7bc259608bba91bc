"""The modes of quantization. The command line lists them, so this imports nothing."""

WIDTHS = {"int8": 8, "int16x8": 16}
"""Of activations, in the modes that compute in integers."""
MODES = ("dynamic", "float16", *WIDTHS, "weight-only-int8", "weight-only-int4")
IO_TYPES = {"float32": MODES, "int8": ("int8",), "uint8": ("int8",), "int16": ("int16x8",)}
