"""Studies of our own methods against their `rivals`. Each has a `run` that stores its results.

Their material is real `problems`, with `incidents` or `arrivals` planted in them, and the made-up
`random_tables` and `kernel_problems`.
"""
