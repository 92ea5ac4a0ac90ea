"""Searching every rule of a few conditions, and telling the best of them from luck."""
