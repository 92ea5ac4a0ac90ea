"""ModelStrategy, the built-in strategies, and loading a user's."""
