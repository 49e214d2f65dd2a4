"""Long studies whose results the book stores. Start at `__main__.py`, which lists them.

Each paper has a folder with its studies and claims, and `methods` measures ours. `runner` and
`store` run and keep them, and `replay` plays a stream past a policy.
"""
