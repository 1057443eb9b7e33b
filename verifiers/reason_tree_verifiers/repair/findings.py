"""What the tests do not hold: run each witness of `--rivals` again, and word what it shows.

A witness is a test. It is added to a fresh copy and run by plain pytest, as a test that a patch
brings would be, so nothing of the search's own runner is trusted.
"""

import ast
import builtins
import re
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Protocol, TypeVar
from warnings import catch_warnings

from reason_tree.contract import Gap, InputError, Rejected, Solved, Verdict
from reason_tree_verifiers.repair import claims
from reason_tree_verifiers.repair.certificate import (
    Certificate,
    Disagreement,
    Input,
    PatchFinding,
    RivalSearch,
    Witness,
)
from reason_tree_verifiers.repair.problem import RepairProblem
from reason_tree_verifiers.shared.calls import agree, outputs
from reason_tree_verifiers.shared.calls.probes import TEST_NAME, Probe
from reason_tree_verifiers.shared.calls.versions import Contents, Versions
from reason_tree_verifiers.shared.patches import Change, Changes, apply_exactly
from reason_tree_verifiers.shared.patches.changes import is_left_out, lines_of
from reason_tree_verifiers.shared.patches.footprint import Footprint
from reason_tree_verifiers.shared.pytest_runs.runner import Runner
from reason_tree_verifiers.shared.pytest_runs.split import Split
from reason_tree_verifiers.shared.pytest_runs.suite import Suite, family_of
from reason_tree_verifiers.shared.sandbox import Undecided
from reason_tree_verifiers.shared.tasks import gather
from reason_tree_verifiers.shared.wording import count, some

ROUNDS_FOR_OUTPUTS = 5
ROUNDS_FOR_WITNESS = 2
"""Each round makes the call twice on each side, so a coin toss gets by 1 time in 256."""
MAX_QUOTED = 200
_SHAPES = {
    "new crash": [(True, False, False)],
    "special case": [(True, True, False)],
    "unheld change": [(True, False, True)],
    "hidden error": [(True, False, True)],
    "hollow tests": [(True, False, True), (False, False, True)],
}
"""Whether a finding of each kind has a witness, a call beside it, and a rival."""
_RAISING = {"new crash": (True, False), "hidden error": (False, True)}
"""Whether the call raises with the patch, and on the other side."""
_QUOTED = re.compile(r"""(['"])(\\.|(?!\1)[^\\])*\1""")
_Function = ast.FunctionDef | ast.AsyncFunctionDef


class PatchRuns(Protocol):
    """An `Experiment`, as far as it is needed here."""

    problem: RepairProblem
    runner: Runner
    patch: Changes

    async def after(self, part: Collection[str]) -> Suite: ...


R = TypeVar("R", bound=PatchRuns)


class _Unfounded(Exception):
    """A finding does not hold. That says nothing of the patch."""


async def judge(
    patches: Sequence[R], evidence: Certificate, decide: Callable[[R], Awaitable[Verdict]]
) -> Verdict:
    """The verdict of the tests, which `decide` gives, and then that of the findings."""
    problem = patches[0].problem
    if evidence.search and (evidence.disagreement or not problem.rivals):
        return Rejected("a search for rivals is of one patch, under --rivals", "unasked_search")
    if evidence.disagreement:
        return await _gap(patches, evidence.disagreement, decide)
    if problem.rivals and not evidence.search:
        return Rejected("--rivals asks for a search, and none is recorded", "no_search")
    for each in evidence.search.findings if evidence.search else ():
        if (bool(each.witness), bool(each.beside), bool(each.rival)) not in _SHAPES[each.kind]:
            return Rejected(f"a finding lacks the evidence of its kind, {each.kind}", "bad_finding")
    verdict = await decide(patches[0])
    if evidence.search and isinstance(verdict, Solved):
        return await _weigh(patches[0], evidence.search, verdict)
    return verdict


async def _gap(
    patches: Sequence[R], claimed: Disagreement, decide: Callable[[R], Awaitable[Verdict]]
) -> Verdict:
    asked, (first, second) = claimed.input, claimed.outputs
    try:
        if isinstance(asked, Input):
            await _repeat_literal_call(patches, asked, claimed.outputs)
            call, place, test = str(asked), f"in {asked.module}, ", test_to_add(claimed)
        else:
            pair = Witness(probe=asked, patched=first, other=second)
            await _Examiner(patches[0]).gives({}, asked, pair.patched, pair.other)
            await _Examiner(patches[1]).gives({}, asked, pair.other, pair.patched)
            call, place, test = _call(asked), "", asked.either(claimed.outputs)
    except _Unfounded as flaw:
        return Rejected(str(flaw), "wrong_output")
    for each in patches:
        verdict = await decide(each)
        if not isinstance(verdict, Solved):
            why = getattr(verdict, "claim", "")
            return Rejected(f"one of the two patches does not pass. {why}", "rival_fails")
    claim = (
        f"Two patches each make the target tests pass and break none, yet they differ: {place}"
        f"`{call}` {first} with the first, and {second} with the second."
        f"{claims.remarks(patches[0].problem, 0, [])}"
    )
    settle = f"Add a test of `{call}` with the output that you expect, and solve again."
    return Gap(claim, details={"test_to_add": test}, settle=[settle])


async def _repeat_literal_call(
    patches: Sequence[PatchRuns], asked: Input, claimed: Sequence[str]
) -> None:
    """The form in which the first release saved a call."""
    # The patches take turns, so that a call which reads the clock cannot differ steadily.
    for seed in range(ROUNDS_FOR_OUTPUTS):
        for each, output in zip(patches, claimed, strict=True):
            sandbox, seconds = each.runner.sandbox, each.problem.test_timeout
            if await outputs(sandbox, each.patch, [asked], seconds, seed) != [output]:
                raise _Unfounded(f"a patch does not always do this for {asked}: {output}")


async def _weigh(runs: PatchRuns, search: RivalSearch, passed: Solved) -> Verdict:
    """A finding that does not hold is left out, so that it cannot cost a patch its verdict."""
    examiner, held, warnings = _Examiner(runs), [], [*passed.warnings]
    for finding in search.findings:
        try:
            held.append(await examiner.confirm(finding))
        except (_Unfounded, Undecided, InputError) as flaw:
            warnings.append(f"A suspected {finding.kind} is left out: {flaw}.")
    if not held:
        tried = f"{count(search.calls, 'call')} and {count(search.programs, 'rival program')}"
        effort = f"The search for rivals reports trying {tried}; that was not repeated here."
        found = "None of its findings held." if search.findings else "It reports no finding."
        return replace(passed, claim=f"{passed.claim} {effort} {found}", warnings=warnings)
    said = " ".join(each["finding"] for each in held)
    settle = [_SETTLE[each["kind"]] for each in held]
    return Gap(
        f"The tests pass with the patch, but do not hold all that it does. {said}",
        text=passed.text,
        details={**passed.details, "findings": held, "tests": passed.claim},
        warnings=warnings,
        settle=settle,
    )


_SETTLE = {
    "new crash": "Mend the crash. If the call is meant to be refused, add a test that says so.",
    "special case": "Fix the cause, and not only the tests' inputs. If the call beside them is "
    "right as it is, add a test that says so.",
    "unheld change": "Take that change out of the patch. If it is meant, add a test that shows it.",
    "hidden error": "Catch only the errors that you expect, and add a test of each.",
    "hollow tests": "Add a test that calls the new code and asserts what it gives.",
}


class _Examiner:
    """Runs witnesses and rivals of one patch."""

    def __init__(self, runs: PatchRuns) -> None:
        self.runs, self.runner, problem = runs, runs.runner, runs.problem
        self.versions = Versions(self.runner.sandbox.project, runs.patch, bool(problem.base))

    async def confirm(self, finding: PatchFinding) -> dict[str, Any]:
        """The finding in words, with its witness and the test to paste. Raises `_Unfounded`."""
        suite, patch = await self.runs.after(self.runs.patch), self.runs.patch
        command = self.runs.problem.test_command
        source = Split.of(patch, suite.test_files, suite.plugins, command).source
        old = {path: change.old for path, change in source.items()}
        rival = self._rival(finding.rival, source) if finding.rival else None
        emptied = _emptied(rival or {}, source)
        if not (finding.witness or emptied):
            raise _Unfounded("it has no call, and its rival empties no function of the patch")
        if finding.witness and finding.beside and not _is_beside(finding.beside, finding.witness):
            raise _Unfounded("its two calls are not alike")
        if witness := finding.witness:
            others = [] if finding.kind in ("hidden error", "hollow tests") else [old]
            await self._differs(witness, others + ([rival] if rival else []))
            raising = tuple(it.startswith("raises") for it in (witness.patched, witness.other))
            if raising != _RAISING.get(finding.kind, raising):
                raise _Unfounded("the call does not raise on that side alone")
        if beside := finding.beside:
            if beside.patched != beside.other:
                raise _Unfounded("the patch changes the call beside the tests' own too")
            await self._all(
                [partial(self.gives, it, beside.probe, beside.other) for it in ({}, old)]
            )
        if rival:
            await self._passes(rival, suite)
        report: dict[str, Any] = {"kind": finding.kind, "rival": finding.rival}
        report["finding"] = _words(finding, sorted(rival or ()), emptied)
        report["calls"] = [
            [_call(it.probe), it.other, it.patched] for it in (witness, beside) if it
        ]
        if shown := beside or witness:
            expected = shown.patched if finding.kind == "hollow tests" else shown.other
            test = shown.probe.test(expected, [shown.patched, shown.other], negated=bool(beside))
            report |= {"test_to_add": test, "file": shown.probe.file, "line": shown.probe.line}
        return report

    def _rival(self, diff: str, source: Changes) -> Contents:
        patched = {path: Change(it.new, it.new) for path, it in self.runs.patch.items()}
        changes = apply_exactly(diff, self.versions.root, "its rival", patched)
        if not changes.keys() <= source.keys():
            raise _Unfounded("its rival changes more than the source that the patch changes")
        codes = [Footprint(change) for change in changes.values()]
        if not any(it.functions or it.names or it.whole for it in codes):
            raise _Unfounded("its rival has the same code as the patch")
        if not all(_only_takes_away(it.new, source[path]) for path, it in changes.items()):
            raise _Unfounded("its rival has code that neither the patch nor the old source has")
        return {path: change.new for path, change in changes.items()}

    async def _passes(self, rival: Contents, suite: Suite) -> None:
        """By family, since the id of a case may differ from run to run."""
        run = await self.runner.run(self.versions.changes(rival), self.runs.patch, patched=True)
        wanted, got = (
            sorted(family_of(test) for test, it in each.tests.items() if it.passes)
            for each in (suite, run)
        )
        if wanted != got or run.failing.keys() - suite.failing.keys() or run.tampered:
            raise _Unfounded("its rival does not pass the same tests as the patch")

    async def _differs(self, witness: Witness, others: list[Contents]) -> None:
        probe, ours, theirs = witness.probe, witness.patched, witness.other
        if ours == theirs or (agree(ours, theirs) and not ours.startswith("raises")):
            raise _Unfounded("its two outputs are equal")
        jobs = [partial(self.gives, each, probe, theirs, ours) for each in others]
        await self._all([partial(self.gives, {}, probe, ours, theirs), *jobs])

    async def _all(self, jobs: Sequence[Callable[[], Awaitable[None]]]) -> None:
        """Without isolation, two runs at once could need the same port or file."""
        for group in [jobs] if self.runner.sandbox.bubblewrap else [[each] for each in jobs]:
            await gather(group)

    async def gives(self, version: Contents, probe: Probe, output: str, *unlike: str) -> None:
        """A test of this output must pass, and a test of any other must not."""
        if self.runs.problem.test_command:
            raise _Unfounded("only pytest can run a witness")
        if probe.file in version:
            raise _Unfounded("its test would lie in the source that is compared")
        every = [output, *unlike]
        tests = [probe.test(each, every) for each in every]
        text = "\n".join(it.replace(TEST_NAME, f"{TEST_NAME}_{n}", 1) for n, it in enumerate(tests))
        changes = self.versions.changes({**version, probe.file: self._with_test(probe, text)})
        arguments = [*self.runner.arguments, "-k", f"{TEST_NAME}_", f"./{probe.file}"]
        runner = replace(self.runner, arguments=arguments)
        for seed in range(ROUNDS_FOR_WITNESS):
            run = await runner.run(
                changes, self.runs.patch, only=[probe.file], seed=seed, patched=True
            )
            own, other = (
                {it.outcome for name, it in run.tests.items() if f"::{TEST_NAME}_{n}" in name}
                - {"skipped"}
                for n in (0, 1)
            )
            if own != {"passed"} or (unlike and other != {"failed"}):
                raise _Unfounded(f"`{_call(probe)}` does not always do this: {_short(output)}")

    def _with_test(self, probe: Probe, test: str) -> bytes:
        root, path = self.versions.root, probe.file
        if (root / path).resolve() != root / path or is_left_out(root, path):
            raise _Unfounded("its test would lie outside the project")
        content = self.versions.read(path)
        if (content is None) != (probe.line == 0):
            raise _Unfounded(f"its test has no place in {path}")
        lines = lines_of(content or b"")
        return b"".join([*lines[: probe.line], f"\n{test}\n".encode(), *lines[probe.line :]])


def _parsed(code: bytes | None) -> ast.Module | None:
    try:
        with catch_warnings(action="ignore"):
            return ast.parse(code or b"")
    except (SyntaxError, ValueError, RecursionError):
        return None


def _only_takes_away(rival: bytes | None, patch: Change) -> bool:
    """A rival undoes or cuts. With names and values of its own, one could be made for any patch."""
    trees = [tree for it in (rival, patch.old, patch.new) if (tree := _parsed(it))]
    if len(trees) < 3:
        return rival == patch.old
    used, old, new = (set(re.findall(r"\w+", ast.unparse(it))) for it in trees)
    return used <= old | new | {"return", "pass", *dir(builtins)}


def _emptied(rival: Contents, source: Changes) -> list[str]:
    """The functions that the patch adds or edits, and that do nothing in the rival."""
    found = set()
    for path, content in rival.items():
        edited = Footprint(source[path])
        ours = {it.name for it in _functions(source[path].new) if edited.covers(it.lineno)}
        idle, was_idle = (
            {it.name for it in _functions(code) if _does_nothing(it)}
            for code in (content, source[path].new)
        )
        found |= ours & idle - was_idle
    return sorted(found)


def _functions(code: bytes | None) -> list[_Function]:
    return [it for it in ast.walk(_parsed(code) or ast.Pass()) if isinstance(it, _Function)]


def _does_nothing(function: _Function) -> bool:
    body = function.body[bool(ast.get_docstring(function)) :]
    return [ast.unparse(it) for it in body] == ["return None"]


def _is_beside(beside: Witness, witness: Witness) -> bool:
    """It makes the witness's last call too, and the old source ends both in the same way."""
    codes = (_QUOTED.sub("", str(it.probe)) for it in (witness, beside))
    ours, theirs = (re.findall(r"([A-Za-z_]+)\d*\(", it) for it in codes)
    verbs = {it.other.partition(" ")[0] for it in (witness, beside)}
    return len(verbs) == 1 and set(ours[-1:]) <= set(theirs)


def _words(finding: PatchFinding, files: list[str], emptied: list[str]) -> str:
    """It says only what was run. How the rival differs is for its diff to show."""
    witness, beside = finding.witness, finding.beside
    passes = f"A rival that changes {some(files)} passes the same tests"
    if not witness:
        return f"{passes}, though it leaves the body of {some(emptied)} empty."
    call, ours, theirs = f"`{_call(witness.probe)}`", _short(witness.patched), _short(witness.other)
    if finding.rival:
        as_before = " and on the old source" * (finding.kind == "unheld change")
        return (
            f"{passes}, yet {call} {ours} with the patch, and {theirs} with the rival{as_before}."
        )
    changed = f"{call} {theirs} on the old source, and {ours} with the patch"
    if not beside:
        return f"{changed}."
    return f"{changed}, yet `{_call(beside.probe)}` {_short(beside.other)} on both."


def _call(probe: Probe) -> str:
    """A long one loses its start, since the output is that of its end."""
    text = str(probe)
    return text if len(text) <= MAX_QUOTED else f"…{text[1 - MAX_QUOTED :]}"


def _short(text: str) -> str:
    line = " ".join(part.strip() for part in text.splitlines())
    return line if len(line) <= MAX_QUOTED else f"{line[: MAX_QUOTED - 1]}…"


def test_to_add(disagreement: Disagreement) -> str:
    """A test with a line for each patch, of which the user keeps the one that is right."""
    assert isinstance(disagreement.input, Input)
    *setup, call = disagreement.input.statements
    lines = ["def test_that_tells_the_patches_apart():", *setup, "# Keep the line that is right."]
    for number, output in enumerate(disagreement.outputs, 1):
        verb, _, value = output.partition(" ")
        check = {
            "returns": f"assert {call} == {value}",
            "yields": f"assert list({call}) == {value}",
            "raises": f"with pytest.raises({value}): {call}",
        }.get(verb, f"{call}  # Assert that it {output}")
        lines.append(f"{check}  # patch {number}")
    return "\n    ".join(lines) + "\n"
