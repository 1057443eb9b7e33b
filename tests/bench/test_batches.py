"""Quick problems travel together, and slow ones alone. Each item here is the seconds it takes."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from reason_tree.batch import pools
from reason_tree.batch.workers import LOOKAHEAD, MAX_BATCH, run_all
from reason_tree.contract import InputError


@pytest.fixture
def run(monkeypatch):
    """The rows, and the items that the worker did at each go."""
    clock, goes = [0.0], []
    monkeypatch.setattr(pools, "monotonic", lambda: clock[0])

    def task(item, tick):
        clock[0] += item[1]
        goes[-1].append(item[1])
        return item

    class Worker(ThreadPoolExecutor):
        def submit(self, work):
            return super().submit(lambda: goes.append([]) or work())

    def all_of(items, **how):
        with Worker(1) as worker:
            return list(run_all(task, items, pools.Pool(worker, lambda: 1), **how)), goes

    return all_of


@pytest.mark.parametrize(("seconds", "most"), [(0, MAX_BATCH), (0.015, 6), (0.06, 1), (9, 1)])
def test_a_batch_is_as_long_as_its_items_are_quick(run, seconds, most):
    items = list(enumerate([seconds] * 200))
    rows, goes = run(items)
    assert (rows, max(map(len, goes))) == (items, most)


@pytest.mark.parametrize("in_order", [True, False])
def test_slow_items_after_quick_ones_are_sent_again_alone(run, in_order):
    items = list(enumerate([0] * 50 + [9] * 40 + [0] * 50))
    rows, goes = run(items, in_order=in_order)
    assert (rows if in_order else sorted(rows)) == items
    assert sum(map(len, goes)) == len(items)
    assert max(go.count(9) for go in goes) == 1


def test_a_bad_row_keeps_its_place_in_a_batch(run):
    items = list(enumerate([0] * 100))
    items[70] = InputError("a bad row")
    assert run(items)[0] == items


def test_a_long_file_is_read_only_so_far_ahead():
    unread = iter(range(10_000))
    with ThreadPoolExecutor(1) as worker:
        rows = run_all(lambda item, tick: item, unread, pools.Pool(worker, lambda: 1))
        assert [next(rows) for _ in range(100)] == list(range(100))
        assert next(unread) <= 100 + (LOOKAHEAD + 1) * MAX_BATCH
