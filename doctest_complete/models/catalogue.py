"""The models that are known by name."""

from __future__ import annotations

from dataclasses import dataclass

QWEN = "Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF"
SMALL_QWEN = "Qwen/Qwen2.5-Coder-0.5B-Instruct-GGUF"
SMOLLM3 = "HuggingFaceTB/SmolLM3-3B"
GRANITE = "ibm-granite/granite-3.3-2b-instruct"
SMALL_GRANITE = "ibm-granite/granite-4.0-350m"

#: What `local` may mean: the first choice and its stand-in. The last of each is never fetched:
#: it is there so that weights which a user already has stay in use.
DEFAULTS = (QWEN, SMOLLM3, "HuggingFaceTB/SmolLM2-1.7B-Instruct")
SMALL_DEFAULTS = (SMALL_QWEN, SMALL_GRANITE, "HuggingFaceTB/SmolLM2-360M-Instruct")

#: The repository and the name of the GGUF file that a model's makers give out.
PUBLISHED = {
    QWEN: (QWEN, "qwen2.5-coder-1.5b-instruct-q4_k_m.gguf"),
    SMALL_QWEN: (SMALL_QWEN, "qwen2.5-coder-0.5b-instruct-q4_k_m.gguf"),
    SMOLLM3: ("ggml-org/SmolLM3-3B-GGUF", "SmolLM3-Q4_K_M.gguf"),
    GRANITE: (f"{GRANITE}-GGUF", "granite-3.3-2b-instruct-Q4_K_M.gguf"),
    SMALL_GRANITE: (f"{SMALL_GRANITE}-GGUF", "granite-4.0-350m-Q8_0.gguf"),
}


@dataclass(frozen=True)
class Measured:
    """One reply to each of `TASKS` MBPP tasks, by the method of docs/models.md."""

    gigabytes: float
    right: int
    #: The median processor time of a reply.
    seconds: float


TASKS = 60
MEASURED = {
    SMOLLM3: Measured(1.9, 36, 13.8),
    GRANITE: Measured(1.5, 31, 9.0),
    SMALL_GRANITE: Measured(0.4, 23, 1.6),
}


#: Agreement counts as evidence only with a model whose agreed results were right this often.
RELIABLE_SHARE = 0.8
#: How many of a model's agreed results were right, of how many: see docs/benchmarks.md.
AGREED = {SMOLLM3: (39, 50), SMALL_GRANITE: (13, 22)}


def agrees_reliably(model_name: str) -> bool:
    """
    >>> agrees_reliably(f"local:{SMALL_GRANITE}"), agrees_reliably("openai:unmeasured")
    (False, False)
    """
    right, total = AGREED.get(model_name.removeprefix("local:"), (0, 1))
    return right >= RELIABLE_SHARE * total
