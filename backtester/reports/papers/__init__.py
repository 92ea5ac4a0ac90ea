"""The reports of the two papers' reproductions."""
