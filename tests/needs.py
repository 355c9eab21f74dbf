import os

import pytest


def missing(what):
    """Skip a test for want of `what`. CI must have everything, so there it fails."""
    if os.environ.get("CI"):
        pytest.fail(f"CI lacks {what}")
    pytest.skip(f"needs {what}")
