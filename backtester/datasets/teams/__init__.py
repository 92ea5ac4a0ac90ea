"""Which names of teams stand for one club."""
