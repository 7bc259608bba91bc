"""Shape rules and numpy kernels that dialects share, a file for each op family."""
