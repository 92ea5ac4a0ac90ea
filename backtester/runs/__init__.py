"""A replay joined to its metrics, saved runs, and the journal."""
