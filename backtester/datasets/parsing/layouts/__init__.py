"""The layouts of other people's files. To add one, add a module that defines a `KnownLayout`."""
