"""The entry points that join the checks to files and reports: `comparing` and `tracking`."""
