"""Find the places in a prompt where code is wanted, put code in, and deliver the cell."""
