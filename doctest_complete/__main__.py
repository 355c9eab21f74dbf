"""``python -m doctest_complete`` is the same as ``doctest-complete``."""

import sys

from doctest_complete.cli import main

if __name__ == "__main__":
    sys.exit(main())
