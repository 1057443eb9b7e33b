"""One traced run of a version of the project, and the statements that it makes suspect."""

import ast
import math
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property, reduce
from operator import or_
from pathlib import Path
from typing import Any

from reason_tree_adapters.repair.pool import WorkerReport
from reason_tree_adapters.repair.source import Function, SourceFile
from reason_tree_adapters.repair.templates.site import Observed, Site
from reason_tree_verifiers.shared.patches import Changes
from reason_tree_verifiers.shared.pytest_runs.suite import file_of

MAX_SUSPECTS = 400
MAX_FILES = 80
IMPORT_TIME_COST = 1.5
"""The extra cost of a statement that runs only at import, whose edits are slow to screen."""


_Located = tuple[SourceFile, ast.stmt]


class Survey:
    """A set of tests is a bit mask, with one bit a test in running order."""

    def __init__(
        self,
        root: Path,
        changes: Changes,
        sources: list[str],
        outcomes: list[WorkerReport],
        failing: frozenset[str],
    ) -> None:
        self.root, self.changes, self.paths = root, changes, sources
        self.imports: WorkerReport = next((each for each in outcomes if not each["test"]), {})
        self.tests = {
            each["test"]: each
            for each in outcomes
            if each["test"] in failing or (each["test"] and each["outcome"] == "passed")
        }
        self.failing = [name for name in self.tests if name in failing]
        self.bits = {name: 1 << index for index, name in enumerate(self.tests)}
        self.failed = self._mask(self.failing)
        self.untraced = self._mask(n for n, each in self.tests.items() if not each.get("whole"))
        self.unreadable: list[str] = []
        self.hits: dict[str, dict[int, int]] = defaultdict(lambda: defaultdict(int))
        for name, outcome in self.tests.items():
            # For a test file that cannot be imported, suspect the lines that ran at import.
            seen = outcome if "::" in name else self.imports
            for path, lines in seen.get("lines", {}).items():
                for line in lines:
                    self.hits[path][line] |= self.bits[name]
            for path, line in outcome.get("stack", ()):
                self.hits[path][line] |= self.bits[name]
            outcome.pop("lines", None)
        self.warm: dict[Site, list[str]] = {}
        """For each suspect that a failing test runs, all the tests that reach its function."""

    def _mask(self, names: Iterable[str]) -> int:
        return reduce(or_, (self.bits[name] for name in names), 0)

    def content(self, path: str) -> bytes:
        changed = self.changes.get(path)
        return (changed.new or b"") if changed else (self.root / path).read_bytes()

    @cached_property
    def suspects(self) -> list[tuple[float, Site]]:
        """The likeliest first, each with a penalty that is added to the cost of its edits."""
        hot = [p for p in self.paths if any(m & self.failed for m in self.hits.get(p, {}).values())]
        imported = [path for path in self.imports.get("lines", ()) if path not in hot]
        # Tests that run the project in another process leave no trace, so every file is suspect.
        paths = hot + sorted(imported) if hot else self.paths
        sources = list(filter(None, map(self._parse, paths[: max(MAX_FILES, len(hot))])))
        run = {pair: mask for source in sources for pair, mask in self._statements_run(source)}
        scores = {pair: self._ochiai(mask) for pair, mask in run.items()}
        scores = self._definitions(sources, scores, everything=not hot) | scores
        ranking, top = sorted(scores.values()), max(scores.values(), default=1)
        stacks = [self.tests[name].get("stack", []) for name in self.failing]
        blamed = {tuple(place): 0.3 for stack in stacks for place in stack}
        blamed |= {tuple(stack[-1]): 0.7 for stack in stacks if stack}

        def penalty(source: SourceFile, statement: ast.stmt) -> float:
            score = scores[source, statement]
            rank = len(ranking) - (bisect_left(ranking, score) + bisect_right(ranking, score)) / 2
            blame = blamed.get((source.path, statement.lineno), 0)
            at_import = IMPORT_TIME_COST * ((source, statement) not in run)
            return 0.7 * math.log1p(rank) + 1 - score / top + at_import - blame

        chosen = sorted(scores, key=lambda pair: (penalty(*pair), pair[0].path, pair[1].lineno))
        observed = self._observed()
        suspects = [(penalty(*pair), Site(*pair, observed)) for pair in chosen[:MAX_SUSPECTS]]
        if all("::" in name for name in self.failing):
            for _, site in suspects:
                if site.functions and (site.source, site.statement) in run:
                    self.warm[site] = self._reaching(site.source.path, site.functions[-1])
        return suspects

    def _parse(self, path: str) -> SourceFile | None:
        try:
            return SourceFile(path, self.content(path))
        except (SyntaxError, ValueError, RecursionError):
            self.unreadable.append(path)
            return None

    def _statements_run(self, source: SourceFile) -> Iterable[tuple[_Located, int]]:
        masks: dict[ast.stmt, int] = defaultdict(int)
        for line, mask in sorted(self.hits.get(source.path, {}).items()):
            for statement in source.statements.get(line, ()):
                masks[statement] |= mask
        return (((source, each), mask) for each, mask in masks.items() if mask & self.failed)

    def _ochiai(self, mask: int) -> float:
        return (mask & self.failed).bit_count() / math.sqrt(len(self.failing) * mask.bit_count())

    def _definitions(
        self, sources: list[SourceFile], run: dict[_Located, float], everything: bool
    ) -> dict[_Located, float]:
        """Constants and default arguments are as suspect as the statements that use them."""
        used: dict[str, float] = defaultdict(float)
        for (source, statement), score in run.items():
            text = source.lines[statement.lineno - 1]
            text += "" if hasattr(statement, "body") else f" {source.of(statement)}"
            owners = [it.name for it in source.ancestors(statement) if isinstance(it, Function)]
            for word in [*re.findall(r"\w+", text), *owners]:
                used[word] = max(used[word], score)
        found = {}
        for source in sources:
            for node in source.parents:
                match node:
                    case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
                        local = any(isinstance(each, Function) for each in source.ancestors(node))
                        score = 0 if local else used[name] or 0.01
                    case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                        score = used[name]
                    case _:
                        score = 0
                if isinstance(node, ast.stmt) and (score or everything):
                    found[source, node] = 1 if everything else score
        return found

    def _reaching(self, path: str, function: Function) -> list[str]:
        lines = range(function.lineno, (function.end_lineno or 0) + 1)
        mask = reduce(or_, (self.hits[path].get(line, 0) for line in lines), self.untraced)
        return [name for name, bit in self.bits.items() if bit & mask]

    def _observed(self) -> Observed:
        observed: dict[str, dict[str, Any]] = {"types": {}, "attributes": {}}
        for outcome in [self.imports, *self.tests.values()]:
            for key, table in observed.items():
                table |= outcome.get(key, {})
        constants: list[Any] = []
        for test in filter(None, map(self.test_source, self.failing[:5])):
            with suppress(SyntaxError):
                values = [n.value for n in ast.walk(ast.parse(test)) if isinstance(n, ast.Constant)]
                constants += [value for value in values if len(repr(value)) < 30]
        return Observed(observed["types"], observed["attributes"], constants[:30])

    def test_source(self, test: str) -> str:
        """The test's own function, where it can be found."""
        name = test.partition("[")[0].rpartition("::")[2]
        with suppress(OSError, SyntaxError, ValueError):
            for node in SourceFile(test, self.content(file_of(test))).parents:
                if isinstance(node, Function) and node.name == name:
                    node.decorator_list = []
                    return ast.unparse(node)
        return ""
