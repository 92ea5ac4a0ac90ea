"""The built-in strategies. Each module holds one, and gives it its name."""
