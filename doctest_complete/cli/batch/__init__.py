"""Many completions in one go: what ``doctest-complete run`` is made of."""
