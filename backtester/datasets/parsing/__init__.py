"""One file's bytes into its matches and quotes."""
