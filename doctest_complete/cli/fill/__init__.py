"""Fills the ``%%complete`` cells of a notebook file: what ``doctest-complete fill`` is made of.

`document` reads and edits the file, `slots` finds what is to be filled, and `results` makes the
new cells. `filling` walks the notebook through a `kernel`, where `in_kernel` and `given` run.
"""

#: Marks the messages from `in_kernel` to `kernel`. Each has one key: progress, result or an error.
MIME_TYPE = "application/vnd.doctest-complete.fill+json"
