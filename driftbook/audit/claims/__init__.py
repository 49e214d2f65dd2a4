"""A module for each topic of the ledger. Its `claims()` computes that topic's rows."""
