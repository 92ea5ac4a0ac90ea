"""Many files' rows into one set of matches."""
