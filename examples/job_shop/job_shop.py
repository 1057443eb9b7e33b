"""Job-shop scheduling as a plain adapter: the earliest finish, and the proof that none is earlier.

    python examples/job_shop/job_shop.py examples/job_shop/workshop.txt

The file is in JSPLIB's format: the numbers of jobs and machines, then a line for each job, with
the machine and the duration of each of its operations in turn.
"""

import sys
from heapq import heappop, heappush
from pathlib import Path
from typing import NamedTuple

import reason_tree
from reason_tree.contract import Check, Status, Stop


class Progress(NamedTuple):
    done: tuple[int, ...]
    """For each job, how many of its operations are placed."""
    job_free: tuple[int, ...]
    machine_free: tuple[int, ...]


class JobShop:
    """An action starts a job's next operation as early as it can. Its cost is the finish added.

    Only actions that lead to active schedules are listed, by Giffler and Thompson's rule. One of
    those is always optimal, so no better schedule is left out.
    """

    exhaustive = True

    def __init__(self, jobs):
        self.jobs = jobs
        self.machines = 1 + max(machine for job in jobs for machine, _ in job)
        self.left = [[sum(d for _, d in job[n:]) for n in range(len(job) + 1)] for job in jobs]

    def state(self, jobs):
        return Progress((0,) * len(jobs), (0,) * len(jobs), (0,) * self.machines)

    def actions(self, state):
        ready = [self._next(state, j) for j, job in enumerate(self.jobs) if job[state.done[j] :]]
        end, _, machine, first = min(ready)
        return [j for _, start, m, j in ready if m == machine and (start < end or j == first)]

    def transition(self, state, j):
        end, _, machine, _ = self._next(state, j)
        return Progress(
            _with(state.done, j, state.done[j] + 1),
            _with(state.job_free, j, end),
            _with(state.machine_free, machine, end),
        )

    def check(self, state):
        if all(done == len(job) for done, job in zip(state.done, self.jobs, strict=True)):
            return Check(Status.PASS, note=f"all done at {max(state.job_free)}")
        # Among equal bounds, move the job with the most work left.
        return Check(score=-sum(self.left[j][done] ** 2 for j, done in enumerate(state.done)))

    def stop(self, state, check):
        return Stop.usual(check)

    def key(self, state):
        return state

    def describe(self, state, j):
        _, start, machine, _ = self._next(state, j)
        return f"job {j} on machine {machine} at {start}"

    def cost(self, state, j):
        return max(self._next(state, j)[0] - max(state.job_free), 0)

    def bound(self, state):
        """The latest finish of any one machine, were it allowed to interrupt its operations."""
        queues = [[] for _ in range(self.machines)]
        for j, job in enumerate(self.jobs):
            head = state.job_free[j]
            for n in range(state.done[j], len(job)):
                machine, duration = job[n]
                head = max(head, state.machine_free[machine])
                queues[machine].append((head, duration, self.left[j][n + 1]))
                head += duration
        return max(max(map(_preemptive_finish, queues)) - max(state.job_free), 0)

    def _next(self, state, j):
        machine, duration = self.jobs[j][state.done[j]]
        start = max(state.job_free[j], state.machine_free[machine])
        return start + duration, start, machine, j


def _preemptive_finish(operations):
    """Jackson's rule: of the operations released, always run the one with the longest tail."""
    waiting, released = sorted(operations, reverse=True), []
    now = finish = 0
    while waiting or released:
        if not released:
            now = max(now, waiting[-1][0])
        while waiting and waiting[-1][0] <= now:
            _, duration, tail = waiting.pop()
            heappush(released, (-tail, duration))
        priority, duration = heappop(released)
        run = min(duration, waiting[-1][0] - now) if waiting else duration
        now += run
        if run < duration:
            heappush(released, (priority, duration - run))
        else:
            finish = max(finish, now - priority)
    return finish


def _with(values, index, value):
    return (*values[:index], value, *values[index + 1 :])


def read(path):
    lines = [line.split() for line in Path(path).read_text().splitlines() if line[:1] not in "#"]
    rows = [[int(word) for word in line] for line in lines[1:] if line]
    return [list(zip(row[::2], row[1::2], strict=True)) for row in rows]


def schedule(jobs, strategy="branch-and-bound", **options):
    return reason_tree.solve(JobShop(jobs), jobs, verifier="replay", strategy=strategy, **options)


if __name__ == "__main__":
    result = schedule(read(sys.argv[1]))
    print(*result.answer["actions"], result.claim, sep="\n")
