"""Many runs at once: evolve, sweep and reproduce."""
