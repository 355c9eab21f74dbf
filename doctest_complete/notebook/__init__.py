"""The magics, their view, and the cells that they write."""
