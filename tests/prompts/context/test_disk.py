import types

import pytest

from tests.prompts.context.gathering import context_of

TAX = 'RATE = 0.2\ndef tax(n, rate=0.2):\n    """The tax on n."""\n    return n\ndef other(): ...\n'


@pytest.fixture
def root(tmp_path):
    (tmp_path / "root").mkdir()
    return tmp_path / "root"


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def notes(root, imports, prose="Use tax.", **options):
    prompt = f'{imports}\ndef f(n):\n    """{prose}"""\n'
    return context_of(prompt, root=root, **options).preamble.removesuffix(imports).strip()


@pytest.mark.parametrize(
    ("imports", "prose", "path"),
    [
        ("from shop.money import tax, other", "Use tax.", None),
        ("from shop.money import *", "Use tax.", None),
        ("from shop import tax", "Use tax.", None),
        ("from shop import money", "Use money.tax.", None),
        ("import shop.money as cash", "Use cash.tax.", None),
        ("from .money import tax", "Use tax.", "shop/cart.py"),
        ("from ..money import tax as duty", "Use duty.", "shop/web/cart.py"),
    ],
)
def test_only_what_is_used_is_outlined(root, imports, prose, path):
    write(root, {"shop/money.py": TAX, "shop/__init__.py": "from .money import tax"})
    assert notes(root, imports, prose, path=path) == (
        '# From shop/money.py:\ndef tax(n, rate=0.2): """The tax on n."""'
    )


def test_a_module_that_the_notebook_imported(root):
    write(root, {"money.py": TAX})
    context = context_of(
        'def f(n):\n    """Use m.RATE."""\n', {"m": types.ModuleType("money")}, root=root
    )
    assert context.preamble == "import money as m\n# From money.py:\nRATE = 0.2"


def test_values_stay_out_unless_they_may_be_sent(root):
    write(root, {"money.py": TAX})
    assert "0.2" not in notes(root, "from money import *", "tax, RATE", send_values=False)


def test_a_class(root):
    write(root, {"a.py": "class Tax(Base):\n    k: int\n    def _a(self): 1\n    def b(self): 1"})
    outline = "# From a.py:\nclass Tax(Base):\n    k: int\n    def b(self): ..."
    assert notes(root, "from a import Tax", "A Tax.") == outline


def test_two_files_at_most(root):
    write(root, {f"m{n}.py": f"def use{n}(): ..." for n in range(3)})
    imports = "\n".join(f"from m{n} import use{n}" for n in range(3))
    found = notes(root, imports, "use2, use0, use1")
    assert [line for line in found.split("\n") if "#" in line] == ["# From m2.py:", "# From m0.py:"]


@pytest.mark.parametrize("module", ["tests.money", "test_money", "money_test", "conftest"])
def test_never_a_test_file(root, module):
    write(root, {module.replace(".", "/") + ".py": TAX})
    assert notes(root, f"from {module} import tax") == ""


def test_nothing_outside_the_root(root):
    write(root.parent, {"money.py": TAX})
    assert notes(root, "from ..money import tax", path="cart.py") == ""
    assert notes(root, "from .money import tax", path="../cart.py") == ""


@pytest.mark.parametrize("place", ["../money.py", "tests/money.py"])
def test_a_link_is_judged_by_where_it_leads(root, place):
    write(root, {place: TAX})
    try:
        (root / "link.py").symlink_to(root / place)
    except OSError:
        pytest.skip("needs symbolic links")
    assert notes(root, "from link import tax") == ""


@pytest.mark.parametrize("content", [b"def tax(:", b"\xff\xfe\0", b"from money import tax"])
def test_a_useless_module_is_passed_over(root, content):
    (root / "money.py").write_bytes(content)
    assert notes(root, "from money import tax") == ""


def test_modules_under_the_root_are_at_hand(root):
    write(root, {"money.py": TAX, "shop/cart.py": ""})
    prompt = "import money, absent\nfrom shop.cart import x\ndef f(n):\n    'Doc.'\n"
    assert context_of(prompt, root=root).modules == {"money", "shop"}
