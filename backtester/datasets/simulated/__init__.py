"""A simulated league and its bookmakers."""
