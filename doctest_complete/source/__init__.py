"""Python source as text and as trees, whether or not it parses. The other steps build on these."""
