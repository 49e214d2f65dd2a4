"""The ensemble paper's tables, findings and ablations, and a slice that is run afresh."""
