"""The SQLite files, and the runs saved in them."""
