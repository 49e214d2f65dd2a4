"""The severity paper. `case_studies` repeats its comparisons; `claims` checks those `printed`."""
