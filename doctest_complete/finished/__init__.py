"""Functions that are already written: find one that words name, and propose doctests for it."""
