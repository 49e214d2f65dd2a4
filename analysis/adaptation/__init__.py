"""What to do about a change.

Without labels: `prior`, `quantile_map` and `accuracy`. With a few: `refit` and `six_weeks`, judged
by `scores`. On a stream: `replay` plays a `served_model` past one of the `policies`, or past our
`default_policy` with its `correction`, which `next_step` asks about a log.
"""
