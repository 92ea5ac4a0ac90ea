"""The markets. To add one, add a module that defines a `Market`."""
