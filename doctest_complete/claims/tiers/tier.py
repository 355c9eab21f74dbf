"""Decide from static evidence what kind of doctest a target can have.

To teach it a new sign, add it to `NEEDS`.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from doctest_complete.claims.tiers.clues import Clue, gather_clues, missing_modules
from doctest_complete.holes.target import Target
from doctest_complete.values import Context


@dataclass(frozen=True)
class Tier:
    number: int
    #: A clause, with no capital and no full stop.
    reason: str
    #: False where the evidence is faint, so that a model's opinion is worth its time.
    sure: bool = True
    needs_file: bool = False


@dataclass(frozen=True)
class Need:
    """What a function may need, and the tier that this puts it in."""

    tier: int
    text: str
    #: For each clue that may show it, a verbose regular expression, so ``\s`` stands for a space.
    #: It must match whole words, and ``^`` and ``$`` mark the ends of an item.
    signs: Mapping[Clue, str]
    is_file: bool = False

    def reason(self, clues: Mapping[Clue, str]) -> str:
        """What shows the need, or "" if nothing does."""
        for clue, sign in self.signs.items():
            if found := re.search(rf"(?mx)(?<!\w)(?:{sign})(?!\w)", clues[clue]):
                return f"{self.text} ({clue.value.format(found[0].strip()[:60])})"
        return ""


CLOCK = "its output depends on the clock"
#: Up to a few words, within one sentence.
_GAP = r"(?:\s\S*[^\s.]){0,5}?\s"

#: The first need that shows decides, so higher tiers come first. Wording is only a first guess,
#: which a run corrects, so it is matched by a few plain phrases.
NEEDS = (
    Need(3, "its examples set up a stand-in", {
        Clue.EXAMPLE: r":memory: | (?:Magic|Async)?Mock | mock\.patch | Fake\w+",
    }),
    Need(4, "it needs the network", {
        Clue.USES: r"""^(?:requests|httpx)\.(?:get|post|put|patch|delete|head|request|Session
            |\w*Client) | ^(?:aiohttp|urllib3|urllib\.request|http\.client|smtplib|ftplib|imaplib
            |boto3|paramiko|websockets)(?:\.\w+)* | ^socket\.(?:socket|create_\w+)""",
        Clue.ANNOTATION: r"^(?:requests|httpx|aiohttp)\.\w*(?:Session|Client)",
        Clue.PROSE: rf"""(?:download|upload|fetch|scrape|post|get|call|send)e?s?{_GAP}
            (?:url|api|endpoint|server|web\s?(?:site|page)|https?://\S+) | sends?\san\se-?mail""",
    }),
    Need(4, "it needs a database", {
        Clue.USES: r"""^(?:psycopg2?|pymysql|pymongo|redis|asyncpg|pyodbc)(?:\.\w+)+
            | ^sqlite3\.connect | ^sqlalchemy\.create_engine | ^pandas\.read_sql\w*
            | (?:\w+_)?(?:conn|connection|cursor|cur|db)\.(?:execute\w*|cursor|commit)""",
        Clue.ANNOTATION: r"^(?:sqlite3|sqlalchemy|psycopg2?|pymongo|redis)\.[\w.]+",
        Clue.PARAMETER: r"conn | db",
        Clue.PROSE: r"(?:from|in|into|to|quer(?:y|ies))\sthe\s(?:\w+\s)?database",
    }),
    Need(4, "it starts another program", {Clue.USES: r"^subprocess\.\w+ | ^os\.(?:system|popen)"}),
    Need(4, "it waits for somebody to type", {
        Clue.USES: r"^input$ | ^getpass\.getpass",
        Clue.PROSE: r"(?:asks?|prompts?)\sthe\suser",
    }),
    Need(4, "it needs a fixed path", {
        Clue.PROSE: rf"(?:read|load|write|save)s?{_GAP}[`']?(?:/\w+/|~/)\S*\w",
        Clue.STRING: r"^(?:/(?:etc|var|home|mnt|srv|opt|Users)/|~/|[A-Z]:\\)\S+",
    }),
    Need(3, "it needs an event loop", {Clue.HEADER: r"async\sdef"}),
    Need(3, "it needs an instance", {Clue.HEADER: r"self"}),
    Need(3, "it needs something set up to call it", {
        Clue.HEADER: r"""@(?:\w+\.)?(?:async)?contextmanager | @click\.\w+
            | @\w+\.(?:route|get|post|fixture)""",
    }),
    Need(3, "it needs a file to work on", is_file=True, signs={
        Clue.USES: r"""^open$ | ^(?:shutil|glob|tempfile)\.\w+ | ^(?:pandas|polars)\.read_\w+
            | ^os\.(?:listdir|walk|scandir|remove|makedirs|mkdir|rename|stat|path\.(?:exists|getsize
            |isfile|isdir)) | (?:read|write)_(?:text|bytes)$ | iterdir$ | r?glob$""",
        Clue.EXAMPLE: r"tempfile | TemporaryDirectory | NamedTemporaryFile | StringIO",
        Clue.PROSE: rf"""(?:read|load|write|save|append|count|line|content|word)s?{_GAP}
            (?:files?|folder|directory)(?!\s?(?:name|path|ext))| file's""",
        Clue.NAME: r"^(?:read|load|write|save)\s(?:\w+\s)?(?:files?|csv|json)$",
    }),
    Need(3, "it draws a figure", {Clue.USES: r"^(?:matplotlib|seaborn)(?:\.\w+)+"}),
    Need(2, "its output is random", {
        Clue.USES: r"^(?:random|secrets|numpy\.random)\.\w+ | ^uuid\.uuid[14] | ^os\.urandom",
        Clue.PROSE: r"random(?:ly)?(?!\s(?:access|forest|variable)) | shuffle[sd]?",
        Clue.NAME: r"random | shuffled? | dice | uuid",
    }),
    Need(2, CLOCK, {
        Clue.USES: r"""^time\.(?:time|perf_counter|monotonic)(?:_ns)?
            | ^(?:datetime|pandas)[\w.]*\.(?:now|utcnow|today)""",
        Clue.PROSE: r"current\s(?:\w+\s)?(?:time|date|timestamp|year) | today",
    }),
    Need(2, "its output depends on the machine", {
        Clue.USES: r"""^(?:id|hash)$ | ^os\.(?:getpid|getcwd|getenv|environ|cpu_count)
            | ^platform\.\w+""",
    }),
    Need(2, "its output has no fixed order", {
        Clue.RETURNS: r"""^(?:typing\.)?(?:set|frozenset|Set|FrozenSet|AbstractSet)(?=$|\[|\(.*\)$)
            | ^(?:list|tuple)\(set\(.*\)\)$""",
        Clue.OUTPUT: r"^\{[^:{}]+\}$",
        Clue.PROSE: r"returns?\s(?:a|the)\sset(?!\sbits?) | in\sany\sorder",
    }),
)  # fmt: skip
#: These signs are faint. They decide nothing, and only raise a doubt.
DOUBTS = (
    Need(4, "it needs the network", {Clue.NAME: r"^(?:fetch|ping|download|upload|scrape|send)"}),
    Need(4, "it needs a database", {Clue.PARAMETER: r"connection | cursor | session"}),
)

_WORDING = (Clue.NAME, Clue.PROSE, Clue.PARAMETER)
_PLACES = {
    "import": "an import",
    "constant": "a module constant",
    "class attribute": "a class attribute",
    "decorator": "a decorator",
    "type alias": "a type alias",
    "statement": "a statement outside any function",
}


def classify(
    target: Target, context: Context, code: str | None = None, *, wording: bool = True
) -> Tier:
    """The target's tier, and why. With `code`, a candidate is evidence too.

    Without `wording`, names and prose say nothing: that is for code that has been seen to run.
    """
    if reason := _why_nothing_runs(target, context, code):
        return Tier(5, reason)
    clues = gather_clues(target, code)
    if not wording:
        clues |= dict.fromkeys(_WORDING, "")
    for need in NEEDS:
        if reason := need.reason(clues):
            return Tier(need.tier, reason, needs_file=need.is_file)
    # An example that the user expects to work, or real code, settles a doubt.
    is_settled = code is not None or clues[Clue.OUTPUT].strip()
    for need in DOUBTS:
        if not is_settled and (reason := need.reason(clues)):
            return Tier(1, f"it may be pure, unless {reason}", sure=False)
    return Tier(1, "it looks pure and deterministic")


def _why_nothing_runs(target: Target, context: Context, code: str | None) -> str:
    if target.place in _PLACES:
        return f"the line is in {_PLACES[target.place]}, which no example can call"
    if not target.entry:
        return f"no example can reach `{target.qualname}` from outside"
    if missing := missing_modules(target, context, code):
        return f"it needs {' and '.join(f'`{name}`' for name in missing)}, not installed here"
    return ""
