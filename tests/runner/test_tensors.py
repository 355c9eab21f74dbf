"""A PyTorch tensor is copied, looked into and put back as a NumPy array is."""

import pytest

from doctest_complete.notebook.execution import define_only
from doctest_complete.tables.backup import Backup, can_save
from doctest_complete.tables.data import describe_data
from tests.runner import trying
from tests.runner.test_copy import assert_as_in_the_notebook

torch = pytest.importorskip("torch")


def names_after(source=""):
    return trying.notebook(f"import torch\n{source}")


@pytest.fixture
def complete(run):
    def complete(prompt, reply, setup=""):
        return run(prompt, reply, names_after(setup), strategy="staged", timeout=30)

    return complete


def test_options_and_networks_are_copied():
    names = trying.notebook("""
        import torch
        class Net(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.layer = torch.nn.Linear(2, 1)
            def forward(self, x): return self.layer(x)
        torch.set_default_dtype(torch.float64)
        torch.set_printoptions(precision=2)
        net, x = Net(), torch.ones(2) / 3
        net(x).backward()
    """)
    try:
        sources = "x, torch.ones(1).dtype", "net(x).item()", "net.layer.weight.grad"
        assert_as_in_the_notebook(names, *sources)
    finally:
        torch.set_default_dtype(torch.float32)
        torch.set_printoptions(profile="default")


def test_views_share_their_memory():
    names = names_after("data = torch.ones(2, 2)\nrow, other = data[0], data.clone()")
    assert_as_in_the_notebook(names, "row.mul_(2)", "data", "other")


@pytest.mark.parametrize(
    "body", ["z.backward()\nreturn x.grad", "return torch.autograd.grad(z, x)[0]"]
)
def test_a_gradient_through_an_earlier_cell_is_not_blamed(complete, body):
    setup = "x = torch.tensor([1., 2.], requires_grad=True)\nz = (x**2).sum()"
    result = complete("def slope():\n    ...\nassert torch.equal(slope(), 2 * x)", body, setup)
    assert result.status == "UNVERIFIED" and "lacks the graph" in result.verdict


@pytest.mark.parametrize(
    ("promise", "given", "body", "status"),
    [
        ("In place.", "[torch.ones(2)]", "w[0] -= 1\nreturn 2", "SUCCESS"),
        ("In place.", "torch.ones(2)", "return len(w - 1)", "PARTIAL"),
        ("Never mutates w.", "torch.ones(2)", "return len(w.mul_(2))", "PARTIAL"),
        ("In place.", "torch.nn.Linear(2, 2)", "w.requires_grad_(False)\nreturn 2", "SUCCESS"),
        (
            "In place.",
            "[torch.ones(2, requires_grad=True)]",
            "w[0].sum().backward()\nreturn 2",
            "SUCCESS",
        ),
    ],
)
def test_a_promise_about_arguments_is_checked(complete, promise, given, body, status):
    assert (
        complete(f'def f(w):\n    """{promise}"""\nassert f({given}) == 2', body).status == status
    )


@pytest.mark.parametrize(
    ("items", "evidence"), [("[]", "weak"), ("0.", "weak"), ("[1., 2.]", "user")]
)
def test_green_takes_an_ordinary_tensor(complete, items, evidence):
    prompt = f"def same(x):\n    ...\nt = torch.tensor({items})\nassert torch.equal(same(t), t)"
    assert complete(prompt, "return x + 0").evidence == evidence


@pytest.mark.parametrize(
    ("example", "status"),
    [
        (">>> mean(x) == 1.5\n    True", "SUCCESS"),
        (">>> mean(x) == 2\n    True", "PARTIAL"),
        (">>> mean(x)\n    tensor(1.5000, grad_fn=<MeanBackward0>)", "SUCCESS"),
        (">>> mean(x)\n    tensor(2.5000, grad_fn=<MeanBackward0>)", "PARTIAL"),
        (">>> assert mean(x) == torch.ones(2)", "UNVERIFIED"),
    ],
)
def test_the_form_of_an_example_is_not_held_against_the_code(complete, example, status):
    setup = "x = torch.tensor([1., 2.], requires_grad=True)"
    prompt = f'def mean(values):\n    """\n    {example}\n    """'
    assert complete(prompt, "return values.sum() / len(values)", setup).status == status


def test_the_model_and_the_user_are_told_shapes(complete, run):
    prompt = 'def square(x):\n    """\n    >>> len(square(X))\n    5\n    """'
    result = complete(prompt, "return x @ x", "X = torch.ones(5, 3)")
    assert "X: torch Tensor, shape (5, 3)" in run.sent()
    assert "x = <Tensor (5, 3)>" in result.escalation.diagnosis


def test_a_network_is_not_said_to_be_unchanged(complete):
    prompt = 'def f(net, x):\n    """Never mutates net."""\n'
    prompt += "assert f(torch.nn.BatchNorm1d(2), torch.rand(3, 2)) == 3"
    assert "It was not checked" in str(complete(prompt, "return len(net(x))").warnings)


def test_odd_tensors_are_left_alone():
    names = names_after(
        "with torch.inference_mode(): fixed = torch.ones(2)\n"
        "nested = torch.nested.as_nested_tensor([torch.ones(1), torch.ones(2)])\n"
        "lazy = torch.nn.UninitializedParameter()"
    )
    for name in ("fixed", "nested", "lazy"):
        assert name in describe_data(name, names[name], (), False) and not can_save(names[name])


def test_a_step_is_watched(complete):
    result = complete("scale X by its spread", "X = (X - 1) / X.std(0)", "X = torch.ones(2, 2)")
    assert "0 → 2 missing" in result.preview.text


@pytest.mark.parametrize("code", ["x /= 10", "row[0] = 5", "x.unsqueeze_(0)", "x = x + 1"])
def test_a_backup_takes_a_change_back(code):
    names = names_after("x = torch.tensor([[1., float('nan')]])\nrow = x[0]")
    before, backup = repr([names["x"], names["row"]]), Backup(names, ["x", "row"], 10**6)
    assert not backup.changed(names)
    exec(code, names)
    assert "x" in backup.changed(names)
    backup.restore(names, backup.touched())
    assert repr([names["x"], names["row"]]) == before


def test_defining_a_result_draws_nothing_from_the_notebooks_generator(complete, notebook):
    prompt = "W = torch.randn(2)\ndef weigh(x):\n    ...\nassert len(weigh(2)) == 2"
    result = complete(prompt, "return W * x")
    notebook.run_cell("import torch; torch.manual_seed(0)")
    assert define_only(notebook, result)
    assert torch.equal(notebook.user_ns["W"], torch.randn(2))
