"""Two samples: how large is the change (`severity`), and is it more than chance (`detect`)?

They share the paper's `score` and `levels`, computed by `presorted` and `divergences`.
"""
