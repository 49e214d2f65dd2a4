"""The papers' studies, repeated.

`case_studies` has the salaries, London's housing and the gas sensors. `ensemble` has the benchmark,
BBSD under a degraded model and the adaptive level, and `early_warning` the college. `runner` runs
the long ones, and `store` keeps their results.
"""
