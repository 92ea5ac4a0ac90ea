"""Finding the rows of a table that must be left out."""
