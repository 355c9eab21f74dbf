import pytest

from doctest_complete.claims.tiers.tier import classify
from doctest_complete.values import Context
from tests.claims.prompts import described, target_of


@pytest.mark.parametrize(
    ("header", "prose", "number"),
    [
        ("tally(words)", "Count each of a set of words.", 1),
        ("count_requests(log)", "Count the requests in a list.", 1),
        ("host(url)", "Parse a URL string and return its host.", 1),
        ("fetch_host(url)", "Parse a URL string.\n\n    >>> fetch_host('a://b')\n    'b'", 1),
        ("as_clock(seconds)", "Format a time in seconds.", 1),
        ("shortest(grid)", "The shortest path in a grid.", 1),
        ("extension(filename)", "The extension of a file name.", 1),
        ("stems(names)", "List the file names without their extensions.", 1),
        ("count_bits(n)", "Return the set bits of n.", 1),
        ("valid_email(text)", "Whether the text is an email address.", 1),
        ("query_string(params)", "Build a query string for a URL.", 1),
        ("db_name(url)", "The last part of a database URL.", 1),
        ("select(table)", "Build an SQL statement for the table.", 1),
        ("operand(text)", "The operand of an instruction, known by its place.", 1),
        ("variance(xs)", "The variance of a random variable.", 1),
        ("normalise(path)", "Collapse the dots in a path such as /a/b/../c.", 1),
        ("letters(text) -> set[str]", "Its letters.", 2),
        ("letters(text)", "Return the set of its letters.", 2),
        ("letters(text)", "Its letters.\n\n    >>> letters('ab')\n    {'a', 'b'}", 2),
        ("pick(items)", "Choose one at random.", 2),
        ("roll_dice(n)", "Their total.", 2),
        ("age(born)", "Whole years from that date until today.", 2),
        ("stamp()", "The current UTC time as text.", 2),
        ("count_lines(path)", "Count the lines of a file.", 3),
        ("load_json(path)", "The settings.", 3),
        ("title(url)", "Download the web page and give its title.", 4),
        ("rate(code)", "Get today's rate from the exchange API.", 4),
        ("users(conn)", "All the names.", 4),
        ("settings()", "Read them from /etc/app/settings.ini.", 4),
        ("age()", "Ask the user for their age.", 4),
        ("save(user)", "Store the user in the database.", 4),
        ("users(conn)", "Names.\n\n    >>> users(sqlite3.connect(':memory:'))\n    []", 3),
    ],
)
def test_the_description_decides(header, prose, number):
    tier = classify(described(header, prose), Context())
    assert (tier.number, tier.sure) == (number, True), tier.reason


@pytest.mark.parametrize(
    ("prompt", "number", "reason"),
    [
        ("async def later(x):\n    ...", 3, "event loop"),
        ("@contextlib.contextmanager\ndef quiet():\n    ...", 3, "contextmanager"),
        ("class A:\n    def size(self):\n        ...", 3, "instance"),
        ("class A:\n    @staticmethod\n    def size(n):\n        ...", 1, "pure"),
        ("import sqlite3\ndef names(c: sqlite3.Connection):\n    ...", 4, "sqlite3.Connection"),
        ("import random\nimport socket\ndef twice(n):\n    ...", 1, "pure"),
        ("import not_installed as ni\ndef twice(n: ni.Number):\n    ...", 5, "not_installed"),
        ("import not_installed\ndef twice(n):\n    ...", 1, "pure"),
        ("from collections import Ordered", 5, "an import"),
        ("LIMIT = 3 *", 5, "a module constant"),
        ("class A:\n    size = 2 *", 5, "a class attribute"),
        (
            "import random as r\ndef jitter(x):\n    y = r.random()\n    return x +",
            2,
            "random.random",
        ),
        ("def area(w, h):\n    return w *", 1, "pure"),
        (
            "from urllib.request import urlopen\ndef get_page(u):\n    return urlopen(u).read()\n"
            'def title(u):\n    """The title of get_page(u)."""',
            4,
            "urllib.request.urlopen",
        ),
    ],
)
def test_the_code_decides(prompt, number, reason):
    tier = classify(target_of(prompt), Context())
    assert tier.number == number and reason in tier.reason


@pytest.mark.parametrize(
    ("code", "number"),
    [
        ("return len(set(xs))", 1),
        ("return sorted(set(xs))", 1),
        ("requests = {}\nreturn requests.get(xs)", 1),
        ("time = 3\nrandom = xs\nreturn random.count(time)", 1),
        ("found = {x for x in xs}\nreturn found", 2),
        ("from random import choice\nreturn choice(xs)", 2),
        ("from datetime import datetime\nreturn datetime.now()", 2),
        ("with open(xs) as file:\n    return file.read()", 3),
        ("import requests\nreturn requests.get(xs).text", 4),
        ("return (", 1),
    ],
)
def test_a_candidate_is_evidence(code, number):
    assert classify(described("reshape(xs)", "Reshape them."), Context(), code).number == number


def test_a_module_that_the_notebook_has_is_not_missing():
    target = target_of("import own_module\ndef twice(n: own_module.Number):\n    ...")
    assert classify(target, Context(modules=frozenset({"own_module"}))).number == 1


def test_faint_evidence_is_a_doubt_until_there_is_code():
    target = target_of("def fetch_user(key):\n    ...")
    assert not classify(target, Context()).sure
    assert classify(target, Context(), "return USERS[key]").sure


def test_faint_evidence_hides_no_sure_sign():
    tier = classify(described("fetch_card(deck)", "Choose one at random."), Context())
    assert (tier.number, tier.sure) == (2, True)
