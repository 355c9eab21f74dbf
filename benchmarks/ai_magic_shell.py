"""The half of ai_magic.py that runs in jupyter-ai's own environment.

It reads one request a line, runs it as a ``%%ai -f code`` cell, and writes one reply a line.
"""

from __future__ import annotations

import json
import sys
import time
from typing import Any

import litellm
from IPython.core.interactiveshell import InteractiveShell

MAX_TOKENS = 512
#: As in our own requests. SmolLM3 would spend every token on reasoning, and give no code.
NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}


def main() -> None:
    model, base_url = sys.argv[1:]
    replies, sys.stdout = sys.stdout, sys.stderr
    litellm.telemetry = False
    complete = litellm.completion
    reply: dict[str, Any] = {}

    def greedy(**arguments: Any) -> Any:
        # %%ai 0.0.4 accepts --model-parameters but does not pass them on.
        start = time.perf_counter()
        response = complete(
            **arguments, temperature=0, max_tokens=MAX_TOKENS, extra_body=NO_THINKING
        )
        reply["model_seconds"] = time.perf_counter() - start
        reply["text"] = response.choices[0].message.content or ""
        reply["tokens"] = response.usage.total_tokens
        return response

    litellm.completion = greedy
    shell = InteractiveShell.instance()
    shell.run_line_magic("load_ext", "jupyter_ai_magic_commands")
    shell.run_line_magic("ai", f"alias served openai/{model} --api-base {base_url}")
    for line in sys.stdin:
        reply.clear()
        shell.run_line_magic("ai", "reset")
        # %%ai would fill in anything between single braces from the notebook's variables.
        cell = json.loads(line).replace("{", "{{").replace("}", "}}")
        start = time.perf_counter()
        shell.run_cell_magic("ai", "served -f code", cell)
        reply["seconds"] = time.perf_counter() - start
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
