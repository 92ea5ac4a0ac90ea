"""Ratings, and the constants that were fitted for them."""
