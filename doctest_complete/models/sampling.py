"""How samples are drawn, the same for every back end."""

from __future__ import annotations

import random

#: These cut off the unlikely tokens, which from a small model are mostly junk. Without the
#: first, llama.cpp sorts the whole vocabulary for each token that it writes.
CUT_OFFS = {"top_k": 40, "top_p": 0.95, "min_p": 0.05}


def sample_seed(seed: int | None, sample: int) -> int:
    """The seed for one sample of a request. Requests with neighbouring seeds share none.

    >>> sample_seed(7, 1) == sample_seed(7, 1) != sample_seed(8, 0)
    True
    """
    return random.Random(None if seed is None else f"{seed}/{sample}").randrange(2**30)
