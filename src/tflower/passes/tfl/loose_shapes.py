"""Making explicit the reshape that a declared result type implies."""
