"""Decide from static evidence what kind of doctest a target can have.

To teach it a new sign, add a row to `RULES`.
"""

from __future__ import annotations

import re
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


@dataclass(frozen=True)
class Rule:
    need: Need
    clue: Clue
    #: A verbose regular expression, so ``\s`` stands for a space. It must match whole words,
    #: and ``^`` and ``$`` mark the ends of an item.
    pattern: str
    #: A faint rule decides nothing: it only raises a doubt.
    faint: bool = False

    def reason(self, clues: dict[Clue, str]) -> str:
        """Why the rule applies, or "" if it does not."""
        flags = re.VERBOSE | re.MULTILINE
        found = re.search(rf"(?<!\w)(?:{self.pattern})(?!\w)", clues[self.clue], flags)
        if not found:
            return ""
        return f"{self.need.text} ({self.clue.value.format(found[0].strip()[:60])})"


STAND_IN = Need(3, "its examples set up a stand-in")
NETWORK = Need(4, "it needs the network")
DATABASE = Need(4, "it needs a database")
FIXED_PATH = Need(4, "it needs a fixed path")
PROGRAM = Need(4, "it starts another program")
PERSON = Need(4, "it waits for somebody to type")
EVENT_LOOP = Need(3, "it needs an event loop")
INSTANCE = Need(3, "it needs an instance")
CALLER = Need(3, "it needs something set up to call it")
FILE = Need(3, "it needs a file to work on")
FIGURE = Need(3, "it draws a figure")
CHANCE = Need(2, "its output is random")
CLOCK = Need(2, "its output depends on the clock")
MACHINE = Need(2, "its output depends on the machine")
UNORDERED = Need(2, "its output has no fixed order")

#: Up to a few words, within one sentence.
_GAP = r"(?:\s\S*[^\s.]){0,5}?\s"

#: The first rule that matches decides, so higher tiers come first. Wording is only a first guess,
#: which a run corrects, so it is matched by a few plain phrases.
RULES = (
    Rule(STAND_IN, Clue.EXAMPLE, r":memory: | (?:Magic|Async)?Mock | mock\.patch | Fake\w+"),
    Rule(NETWORK, Clue.USES, r"""^(?:requests|httpx)\.(?:get|post|put|patch|delete|head|request
        |Session|\w*Client) | ^(?:aiohttp|urllib3|urllib\.request|http\.client|smtplib|ftplib
        |imaplib|boto3|paramiko|websockets)(?:\.\w+)* | ^socket\.(?:socket|create_\w+)"""),
    Rule(NETWORK, Clue.ANNOTATION, r"^(?:requests|httpx|aiohttp)\.\w*(?:Session|Client)"),
    Rule(NETWORK, Clue.PROSE, rf"""(?:download|upload|fetch|scrape|post|get|call|send)e?s?{_GAP}
        (?:url|api|endpoint|server|web\s?(?:site|page)|https?://\S+) | sends?\san\se-?mail"""),
    Rule(DATABASE, Clue.USES, r"""^(?:psycopg2?|pymysql|pymongo|redis|asyncpg|pyodbc)(?:\.\w+)+
        | ^sqlite3\.connect | ^sqlalchemy\.create_engine | ^pandas\.read_sql\w*
        | (?:\w+_)?(?:conn|connection|cursor|cur|db)\.(?:execute\w*|cursor|commit)"""),
    Rule(DATABASE, Clue.ANNOTATION, r"^(?:sqlite3|sqlalchemy|psycopg2?|pymongo|redis)\.[\w.]+"),
    Rule(DATABASE, Clue.PARAMETER, r"conn | db"),
    Rule(DATABASE, Clue.PROSE, r"(?:from|in|into|to|quer(?:y|ies))\sthe\s(?:\w+\s)?database"),
    Rule(PROGRAM, Clue.USES, r"^subprocess\.\w+ | ^os\.(?:system|popen)"),
    Rule(PERSON, Clue.USES, r"^input$ | ^getpass\.getpass"),
    Rule(PERSON, Clue.PROSE, r"(?:asks?|prompts?)\sthe\suser"),
    Rule(FIXED_PATH, Clue.PROSE, rf"(?:read|load|write|save)s?{_GAP}[`']?(?:/\w+/|~/)\S*\w"),
    Rule(FIXED_PATH, Clue.STRING, r"^(?:/(?:etc|var|home|mnt|srv|opt|Users)/|~/|[A-Z]:\\)\S+"),
    Rule(EVENT_LOOP, Clue.HEADER, r"async\sdef"),
    Rule(INSTANCE, Clue.HEADER, r"self"),
    Rule(CALLER, Clue.HEADER, r"""@(?:\w+\.)?(?:async)?contextmanager | @click\.\w+
        | @\w+\.(?:route|get|post|fixture)"""),
    Rule(FILE, Clue.USES, r"""^open$ | ^(?:shutil|glob|tempfile)\.\w+ | ^(?:pandas|polars)\.read_\w+
        | ^os\.(?:listdir|walk|scandir|remove|makedirs|mkdir|rename|stat|path\.(?:exists|getsize
        |isfile|isdir)) | (?:read|write)_(?:text|bytes)$ | iterdir$ | r?glob$"""),
    Rule(FILE, Clue.EXAMPLE, r"tempfile | TemporaryDirectory | NamedTemporaryFile | StringIO"),
    Rule(FILE, Clue.PROSE, rf"""(?:read|load|write|save|append|count|line|content|word)s?{_GAP}
        (?:files?|folder|directory)(?!\s?(?:name|path|ext))| file's"""),
    Rule(FILE, Clue.NAME, r"^(?:read|load|write|save)\s(?:\w+\s)?(?:files?|csv|json)$"),
    Rule(FIGURE, Clue.USES, r"^(?:matplotlib|seaborn)(?:\.\w+)+"),
    Rule(CHANCE, Clue.USES, r"""^(?:random|secrets|numpy\.random)\.\w+ | ^uuid\.uuid[14]
        | ^os\.urandom"""),
    Rule(CHANCE, Clue.PROSE, r"random(?:ly)?(?!\s(?:access|forest|variable)) | shuffle[sd]?"),
    Rule(CHANCE, Clue.NAME, r"random | shuffled? | dice | uuid"),
    Rule(CLOCK, Clue.USES, r"""^time\.(?:time|perf_counter|monotonic)(?:_ns)?
        | ^(?:datetime|pandas)[\w.]*\.(?:now|utcnow|today)"""),
    Rule(CLOCK, Clue.PROSE, r"current\s(?:\w+\s)?(?:time|date|timestamp|year) | today"),
    Rule(MACHINE, Clue.USES, r"""^(?:id|hash)$ | ^os\.(?:getpid|getcwd|getenv|environ|cpu_count)
        | ^platform\.\w+"""),
    Rule(UNORDERED, Clue.RETURNS, r"""^(?:typing\.)?(?:set|frozenset|Set|FrozenSet|AbstractSet)
        (?=$|\[|\(.*\)$) | ^(?:list|tuple)\(set\(.*\)\)$"""),
    Rule(UNORDERED, Clue.OUTPUT, r"^\{[^:{}]+\}$"),
    Rule(UNORDERED, Clue.PROSE, r"returns?\s(?:a|the)\sset(?!\sbits?) | in\sany\sorder"),
    Rule(NETWORK, Clue.NAME, r"^(?:fetch|ping|download|upload|scrape|send)", faint=True),
    Rule(DATABASE, Clue.PARAMETER, r"connection | cursor | session", faint=True),
)  # fmt: skip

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
    for rule in RULES:
        if (wording or rule.clue not in _WORDING) and (reason := rule.reason(clues)):
            if not rule.faint:
                return Tier(rule.need.tier, reason, needs_file=rule.need is FILE)
            # An example that the user expects to work, or real code, settles a doubt.
            if not clues[Clue.OUTPUT].strip() and code is None:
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
