from tests.cli.bench.workload import complete_many, vitals
from tests.kernel import Kernel


def test_completions_leave_nothing_behind_in_the_kernel(tmp_path, server):
    """benchmarks/scaling.py does the same 500 times."""
    with Kernel(tmp_path) as kernel:
        kernel.run("%load_ext doctest_complete")
        complete_many(kernel, server, 4)
        before = vitals(kernel)
        complete_many(kernel, server, 12)
        after = vitals(kernel)
    growth = {name: after[name] - before[name] for name in before}
    assert growth.pop("megabytes") < 15
    # One leak in every other completion would show as 6; a thread may be on its way out.
    assert max(growth.values()) < 4, growth
