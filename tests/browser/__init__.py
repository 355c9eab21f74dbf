"""A package, so that one browser serves these tests and ends with them."""
