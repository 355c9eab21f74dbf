"""Text in, values out: the steps of a completion, none of which does I/O."""
