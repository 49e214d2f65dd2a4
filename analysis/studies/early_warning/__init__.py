"""The early-warning paper. Start at `study.py`, which repeats the `trials` on simulated `terms`.

`real_corrections` does so on real tables, `results` summarises both, and `diagnosis` names a shift.
"""
