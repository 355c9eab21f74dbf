import ast

import pytest

from doctest_complete.tables.privacy import Disguise, has_stand_in


@pytest.mark.parametrize("value", ["ZQX Lee", "O'ZQX", 'a "ZQX"', "C:\\ZQX\n", "{ZQX} 52"])
@pytest.mark.parametrize(
    "reply",
    [
        "'^<private 1>$'",
        "'city == \"<private 1>\"'",
        "\"city == '<private 1>'\"",
        "f'{1}: <private 1>'",
        "'<private 1>!' '?'",
        '"<private 1>"',
    ],
)
def test_a_value_goes_back_inside_a_text_and_is_hidden_again(value, reply):
    disguise = Disguise()
    disguise.learn(f"x = {value!r}", ())
    code = disguise.off(reply)
    assert eval(code) == eval(reply).replace("<private 1>", value)
    assert disguise.on(code) == reply
    assert "ZQX" not in disguise.on(ast.unparse(ast.parse(code)))


def test_a_stand_in_that_is_left_in_a_text_is_found():
    assert has_stand_in(Disguise().off("t.a.str.contains('^<private 9>$')"))
    assert not has_stand_in("t.a  # without <private 9>")


def to_fix(cell):
    disguise = Disguise()
    disguise.learn(cell, {"t", "ward", "who"}, allows_slips=True)
    return disguise


@pytest.mark.parametrize("text", ["\u201cZQX Lee\u201d", "'Ann O'ZQX'", 'ZQX Lee"', "'Edward ZQX'"])
def test_a_slip_in_the_quotes_lets_no_text_out(text):
    cell = f"t[t.who == {text}]"
    sent = to_fix(cell).on(cell)
    assert sent.startswith("t[t.who == ") and "ZQX" not in sent and "Edward" not in sent
    assert to_fix(cell).off(sent) == cell


@pytest.mark.parametrize(
    "cell",
    [
        "print(f'ZQX: {t.warrd.mean():.1f}')",
        "t.query(\"warrd == 'ZQX' and who > 9876\")",
        "pd.read_sql('select warrd from a.ZQX # of 9876', con)",
    ],
)
def test_a_misspelt_column_inside_a_text_can_be_mended(cell):
    disguise = to_fix(cell)
    fixed = disguise.off(disguise.on(cell).replace("warrd", "ward"))
    assert fixed == cell.replace("warrd", "ward")
    sent = disguise.on(cell) + disguise.on(fixed)
    assert "ZQX" not in sent and "9876" not in sent


@pytest.mark.parametrize("prefix", ["", "r"])
@pytest.mark.parametrize("literal", [r"r'\bAnn\b'", r"'\\bAnn\\b'"])
def test_a_pattern_comes_back_with_its_value_whatever_its_prefix(literal, prefix):
    disguise = Disguise()
    disguise.learn(f"x = {literal}", ())
    assert eval(disguise.off(f"{prefix}'<private 1>'")) == r"\bAnn\b"


def test_a_text_that_is_raw_in_one_place_only_comes_back_as_it_was():
    cell = r"t.who.str.replace(r'\n', '\n')"
    assert to_fix(cell).off(to_fix(cell).on(cell)) == cell


def test_a_word_of_a_value_is_not_taken_for_a_slip():
    cell = "t[t.who == '12 wards Road'].sum(\u2018a\u2019) + t['ward_1']"
    sent = to_fix(cell).on(cell)
    assert "wards" not in sent and ".sum(" in sent and "'ward_1'" in sent
