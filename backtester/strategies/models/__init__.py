"""What the built-in models, and users' own, are made of."""
