"""How large is the change in one column? `distances`, and the severity paper's `score`."""
