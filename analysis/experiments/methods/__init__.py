"""Studies of our own methods against their `rivals`. Each has a `run` that stores its results."""
