"""Readers of price histories, whose formats spread a match over many messages or files."""
