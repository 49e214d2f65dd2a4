"""What to do about a change. Start at `comparison`, the whole check; `harm` judges the model.

The rest are remedies. Without labels: `prior`, `label_shift`, `quantile_map` and `accuracy`. With
a few: `recalibration`, `refit` and `six_weeks`. On a stream: `served_model`, and the `policies`
and `default_policy` that look after it.
"""
