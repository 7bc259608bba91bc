"""The builtins that mirror StableHLO's ops."""
