"""Results as text, JSON and pages. Start at `comparison.py` or `track.py`.

Each has a module for its text and one for its page. The pages are Jinja `templates`, loaded by
`markup`, with `charts` as inline SVG.
"""
