"""Seeds, the same for every back end."""

from __future__ import annotations

import random


def sample_seed(seed: int | None, sample: int) -> int:
    """The seed for one sample of a request. Requests with neighbouring seeds share none.

    >>> sample_seed(7, 1) == sample_seed(7, 1) != sample_seed(8, 0)
    True
    """
    return random.Random(None if seed is None else f"{seed}/{sample}").randrange(2**30)
