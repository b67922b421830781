"""A seeded walk through the life of a stack and its swarm. See `python3 -m walk --help`."""
