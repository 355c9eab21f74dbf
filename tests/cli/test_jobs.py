import itertools
import threading

import pytest

from doctest_complete.cli.batch.jobs import LEAD, map_in_order

PATIENCE = 30


def test_items_are_worked_on_together_and_come_back_in_order():
    finished = [threading.Event() for _ in range(4)]

    def after_the_next(n):
        assert n == 3 or finished[n + 1].wait(PATIENCE)
        finished[n].set()
        return n

    assert list(map_in_order(after_the_next, iter(range(4)), 4, threading.Event())) == [0, 1, 2, 3]


def test_an_endless_input_is_read_only_so_far_ahead():
    source, stop = itertools.count(), threading.Event()
    values = map_in_order(abs, source, 2, stop)
    assert list(itertools.islice(values, 500)) == list(range(500))
    values.close()
    assert stop.is_set() and next(source) <= 500 + 2 * LEAD


def test_a_value_comes_back_while_the_input_waits():
    delivered = threading.Event()

    def source():
        yield 1
        assert delivered.wait(PATIENCE)

    values = map_in_order(abs, source(), 2, threading.Event())
    assert next(values) == 1
    delivered.set()
    assert list(values) == []


@pytest.mark.parametrize("jobs", [1, 3])
@pytest.mark.parametrize("failing", ["work", "input"])
def test_a_failure_is_raised_after_the_values_before_it(jobs, failing):
    def share(n):
        return 6 // n

    numbers = iter([1, 2, 0, 3])
    work, items = (share, numbers) if failing == "work" else (abs, map(share, numbers))
    values = map_in_order(work, items, jobs, threading.Event())
    assert [next(values), next(values)] == [6, 3]
    with pytest.raises(ZeroDivisionError):
        next(values)
