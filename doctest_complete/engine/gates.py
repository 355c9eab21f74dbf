"""The one gate for all that goes to a model, and the one for all that is saved."""

from __future__ import annotations

import re
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from doctest_complete.context import redact
from doctest_complete.engine.findings import Findings
from doctest_complete.engine.tester import Tester
from doctest_complete.result import Result

READS_A_FILE = re.compile(r"\b(open|read\w*|load\w*|scan_\w+|connect)\(")


class Gates:
    def __init__(self, namespace: Mapping[str, Any] | None, *, withholds: bool) -> None:
        #: Whether the model may not see the user's data.
        self.withholds = withholds
        self._namespace = dict(namespace or {})

    def outgoing(self, text: str) -> str:
        return redact(text, self._namespace)

    def saved(self, result: Result) -> Result:
        return result

    def diagnosis(self, tester: Tester, code: str, found: Findings) -> str:
        """How the code fails, as far as the model may be told."""
        if not found.failing or self.may_show(tester, code, found):
            return found.diagnosis
        check = found.failing[0]
        raised = f", {check.fault.error_type}" if check.fault else ""
        return f"`{check.source}` fails ({check.failure}{raised}). Its output is private."

    def may_show(self, tester: Tester, code: str, found: Findings) -> bool:
        """Whether the model may see what the code gave on the first example that it fails."""
        if not self.withholds:
            return True
        text = "\n".join([tester.target.prompt, code, *(check.source for check in found.checks)])
        data = {name for name, value in self._namespace.items() if type(value) is not ModuleType}
        data.discard(tester.target.name)
        return data.isdisjoint(re.findall(r"\w+", text)) and not READS_A_FILE.search(text)
