"""A real kernel, whose event loop is running while a cell does."""

import pytest
from jupyter_client.manager import start_new_kernel

pytestmark = pytest.mark.slow

ADAPTER = """
import threading, time
from reason_tree import solve
from reason_tree.contract import Check, Refuted, Solved, Status, Stop

class Steps:
    def state(self, goal): return goal
    def actions(self, left): return [1, 2, 3]
    def transition(self, left, step): return left - step
    def check(self, left):
        return Check(Status.OPEN if left > 0 else Status.FAIL if left else Status.PASS, -left)
    def stop(self, left, check): return Stop.usual(check)
    def snapshot(self, left): return f"{left} to go"

def adds_up(goal, answer, certificate):
    total = sum(map(int, answer["actions"]))
    return (Solved if total == goal else Refuted)(f"The steps add up to {total}.")
"""


@pytest.fixture(scope="module")
def kernel():
    manager, client = start_new_kernel(startup_timeout=300)

    def run(code):
        """The cell's displayed value. A cell that prints is interrupted there."""
        shown = {}

        def hear(message):
            if message["msg_type"] == "stream" and "interrupt me" in message["content"]["text"]:
                manager.interrupt_kernel()
            assert message["msg_type"] != "error", message["content"]["traceback"]
            shown.update(message["content"].get("data", {}))

        client.execute_interactive(code, output_hook=hear, timeout=300)
        return shown

    try:
        run(ADAPTER)
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_a_result_displays_as_its_tree(kernel):
    shown = kernel(
        "import asyncio; asyncio.get_running_loop()\nsolve(Steps(), 7, verifier=adds_up)"
    )
    assert "SOLVED (VERIFIED)" in shown["text/plain"]
    assert "✓ 3" in shown["text/plain"]
    assert shown["text/html"].startswith("<iframe")
    assert "4 to go" in shown["text/html"]


def test_a_blocking_simulator_runs_its_siblings_together(kernel):
    shown = kernel("""
class Simulated(Steps):
    blocking = True
    together = threading.Barrier(3, timeout=120)
    def transition(self, left, step):
        self.together.wait()
        time.sleep(0.05)
        return left - step

solve(Simulated(), 7, verifier=adds_up).outcome
""")
    assert shown["text/plain"] == "'solved'"


STUCK = """
class Stuck(Steps):
    blocking = True
    def transition(self, left, step):
        if step == 1:
            print({say!r}, flush=True)
        threading.Event().wait()

result = solve(Stuck(), 7, verifier=adds_up, timeout={timeout})
result.label, result.search.stopped_by
"""


def test_a_time_limit_ends_a_simulator_that_hangs(kernel):
    shown = kernel(STUCK.format(say="", timeout=0.2))
    assert shown["text/plain"] == "('unverified', 'time')"


def test_interrupting_the_kernel_returns_a_result(kernel):
    shown = kernel(STUCK.format(say="interrupt me", timeout=None))
    assert shown["text/plain"] == "('unverified', 'interrupt')"
