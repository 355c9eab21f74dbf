import ast

import pytest

from doctest_complete.source.credentials import redact
from tests.prompts.context.gathering import about, context_of

# Made up, and put together here so that no scanner takes this file for a leak.
RANDOM = "q7Zx" + "P2mK9vLw4RtY8bNc3HdJ6fGs1Ae5Uo0i"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("password = '{}'", "hunter two"),
        ('DB_PASSWORD: str = "{}"', "x"),
        ("connect(user='ann', passwd='{}')", "hunter2"),
        ("config = {{'client_secret': '{}'}}", "abc"),
        ("os.environ['MAPS_API_KEY'] = '{}'", "abc"),
        ("os.getenv('SLACK_TOKEN', '{}')", "abcdefghij"),
        ("STRIPE_KEY = '{}'", "abcdef123456"),
        ("url = 'postgresql://ann:{}@db/shop'", "p@ss"),
        ("url = 'https://example.com/?api_key={}&q=1'", "abc12345"),
        ("odbc = 'UID=ann;PWD={};'", "abc12345"),
        ("headers = ['Bearer {}']", "abc.def.123"),
        ("# Use {} to log in.", "sk-" + "abcdefghijklmnopqrstuv"),
        ("# Use {}", "ghp_" + "A" * 36),
        ("k = '{}'", "AKIA" + "ABCDEFGH12345678"),
        ("k = '{}'", RANDOM),
        ("k = '''{}'''", "-----BEGIN " + "PRIVATE KEY-----\nabc\n-----END PRIVATE KEY-----"),
    ],
)
def test_a_credential_is_masked_and_the_code_stays_code(template, secret):
    masked = redact(template.format(secret), None)
    assert masked == template.format("<redacted>")
    assert redact(masked, None) == masked
    ast.parse(masked)


@pytest.mark.parametrize(
    "text",
    [
        "def check(password: str) -> bool:",
        "password = input('Password: ')\nname = input('Name: ')",
        "print('Password:', password, 'ok')",
        "fields = ('password', 'name')",
        "token = 'the'; eos_token = '<|endoftext|>'; tokenizer = 'bert-base-uncased'",
        "SORT_KEY = 'created_at'; author = 'Jane Austen'",
        "sorted(xs, key=item1234) or f(a, token=token123 )",
        "url = f'postgresql://{user}:{password}@db:5432/shop'",
        "ALPHABET = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789'",
        "model = 'stabilityai/stable-diffusion-2-1-base/unet/config_v2'",
        "factorial(30) == 265252859812191058636308480000000",
    ],
)
def test_ordinary_code_is_left_alone(text):
    assert redact(text, None) == text


def test_a_secret_of_the_notebook_or_the_environment_is_masked_wherever_it_shows(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "open-sesame")
    text = "ValueError: bad login hunter2000 or open-sesame"
    assert redact(text, {"db_password": "hunter2000"}) == (
        "ValueError: bad login <redacted> or <redacted>"
    )


@pytest.mark.parametrize("name", ["credentials", "creds", "db_creds", "auth"])
def test_a_pair_that_is_named_as_a_secret_is_masked(name):
    assert redact("got Tr0ub4dor", {name: ("bob", "Tr0ub4dor")}) == "got <redacted>"


def test_a_wordlike_secret_does_not_break_the_code_that_has_that_word():
    assert redact("f(password, 'password')", {"password": "password"}) == (
        "f(password, '<redacted>')"
    )


def test_the_preamble_has_no_credential():
    namespace = {"API_KEY": "abc", "config": {"password": 1234}, "blob": RANDOM, "pwd": 1234}
    assert about("API_KEY config blob pwd", namespace) == (
        "API_KEY: str\n# config: dict of 1 str to int\nblob: str\npwd: int"
    )
    prompt = "SECRET = 'abc'\ndef f(x):\n    'Doc.'\n"
    assert context_of(prompt).preamble == "SECRET = '<redacted>'"
