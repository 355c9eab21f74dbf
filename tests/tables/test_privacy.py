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
