"""What can be told of a model without running it, as text, JSON or a page."""
