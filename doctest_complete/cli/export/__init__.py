"""``export``: a notebook's functions as a module."""
