"""The layouts of other people's files: layouts.toml, and the code that some of them need."""
