"""The layouts of other people's files: in layouts.toml, or in a module where one needs code."""
