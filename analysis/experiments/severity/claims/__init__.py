"""The severity paper's claims, a module for each data set, and those that it left `untested`."""
