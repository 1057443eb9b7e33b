"""Run pytest once, and say what really happened to each test, whatever the exit status says.

Runs under the project's interpreter: Python 3.8 or later, the standard library and pytest. It reads
a plan from standard input, and writes one event a line.
"""

from __future__ import annotations

import ast
import hashlib
import json
import os
import random
import sys
import threading
import time
import traceback
from contextlib import suppress
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from types import FrameType, FunctionType
from typing import Any

COPY = os.environ["REASON_TREE_COPY"] + os.sep
ORIGINAL = os.environ["REASON_TREE_ORIGINAL"] + os.sep
BASETEMP, HOME = os.environ["REASON_TREE_BASETEMP"], os.environ["HOME"]
startup: Any = sys.modules["sitecustomize"]

# pytest is imported with the project out of reach, so that no file there can stand in for it.
_path, sys.path[:] = sys.path[1:], [e for e in sys.path[1:] if not (e + os.sep).startswith(COPY)]
import pytest  # noqa: E402

sys.path[:] = [COPY[:-1], *_path]

_CLOCK = {"time", "time_ns", "now", "utcnow", "getpid"}
_CLOCK |= {"monotonic", "monotonic_ns", "perf_counter", "perf_counter_ns"}
_CHANCE = {"random", "getrandbits", "urandom"}
_CHANCE |= {"start_new_thread", "start_joinable_thread", "fork_exec", "posix_spawn"}
_JUST_SEEDED = random.Random(0).getstate()[1][-1]  # The position in the generator's state.
_INFRASTRUCTURE = ("_pytest", "pluggy", "unittest", "logging", "tempfile", "__main__")
_PLAIN_MODULES = ("datetime", "decimal", "fractions", "pathlib", "pathlib._local", "re", "uuid")
_CALLS, _UNSET = f"{BASETEMP}.calls", f"{BASETEMP}.unset"
_open, _random_state = open, random.getstate  # A test may replace them.
_ONE_PROCESS = {"numprocesses": 0, "dist": "no", "distload": False}
_FRAMEWORKS = ("_pytest", "pytest", "pluggy", "unittest")


class Channel:
    """Standard input and output, moved to where the project's code will not use them."""

    def __init__(self) -> None:
        self.input, self.output = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
        nothing = os.open(os.devnull, os.O_RDWR)
        os.dup2(nothing, 0)
        os.dup2(nothing, 1)
        self.dumps, self.loads = json.dumps, json.loads
        self.getpid, self.leave, self.pid = os.getpid, os._exit, os.getpid()

    def receive(self) -> Any:
        return self.loads(self.input.readline() or "null")

    def send(self, **message: Any) -> None:
        if self.getpid() != self.pid:
            self.leave(1)  # A test forked, and its child came back into pytest.
        self.output.write(self.dumps(message) + "\n")
        self.output.flush()


def name_of(node: Any) -> str:
    """An id that is the same in every copy."""
    return getattr(node, "earlier_name", str(node.nodeid).replace(COPY, "./") or ".")


def relative(path: Any) -> str | None:
    real = os.path.realpath(str(path))
    return real[len(COPY) :] if real.startswith(COPY) and os.path.isfile(real) else None


class SuiteSelection:
    """Runs pytest as the project configures it, but in this one process and to the end.

    It runs the files and test functions in `only` (or all), less the ids in `skip`. `known` has
    the ids that an earlier process gave to each parametrized function's cases, as ids may differ
    each time.
    """

    def __init__(self, plan: dict[str, Any]) -> None:
        self.only = None if plan.get("only") is None else set(plan["only"])
        self.files = {each.partition("::")[0] for each in self.only or ()}
        self.in_part = self.files.difference(self.only or ())
        self.skip, self.known = set(plan.get("skip", ())), plan["known"]
        self.absent = [path for path in plan.get("changed", ()) if not os.path.exists(COPY + path)]
        self.measures_coverage = plan.get("coverage", True)
        self.families: dict[str, list[Any]] = {}
        self.distributed = False

    def run(self, arguments: list[str], *plugins: object) -> int:
        # Settings look for pytest in sys.argv, and multiprocessing imports the main module again.
        spec: Any = find_spec("pytest.__main__")
        sys.argv[:], sys.modules["__main__"].__spec__ = [spec.origin, *arguments], spec
        ours = [f"--rootdir={COPY}", "--continue-on-collection-errors"]
        return int(pytest.main([*ours, *arguments], plugins=[self, *plugins]))

    def _wanted(self, path: Any) -> bool:
        file = relative(path)
        if not os.path.exists(path) and any(each.startswith(str(path)) for each in self.absent):
            return False  # The arguments name tests that only the patch brings.
        return file is None or (file not in self.skip and (self.only is None or file in self.files))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Any:
        options = vars(early_config.known_args_namespace)
        self.distributed = bool(options.get("numprocesses") or options.get("tx"))
        # Coverage is measured, since tests can tell. Nobody would read its reports.
        options.update(_ONE_PROCESS, cov_report={"": None}, cov_fail_under=0)
        options.update({} if self.measures_coverage else {"cov_source": []})
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Any:
        options = vars(config.option)
        options.update(_ONE_PROCESS, usepdb=False, maxfail=0, tbstyle="no", color="no")
        options.update(basetemp=BASETEMP)
        if options.get("randomly_seed") in (
            "default",
            "last",
        ):  # The same with and without a patch.
            options["randomly_seed"] = int(os.environ["PYTHONHASHSEED"])
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: Any) -> None:
        config = session.config
        if self.distributed:  # From here on, this process stands for xdist's only worker.
            config.workerinput = {"workerid": "gw0", "workercount": 1, "testrunuid": "0" * 32}
            config.workeroutput = {}
            os.environ.update(PYTEST_XDIST_WORKER="gw0", PYTEST_XDIST_WORKER_COUNT="1")
            os.environ.update(PYTEST_XDIST_TESTRUNUID=config.workerinput["testrunuid"])
        if config.getini("python_files") == ["test_*.py", "*_test.py"]:
            config.addinivalue_line("python_files", "tests.py")  # As unittest would find it.
        config.args[:] = [each for each in config.args if self._wanted(each.partition("::")[0])]

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        if is_file(collector) and not self._wanted(collector.path):
            return pytest.CollectReport(collector.nodeid, "passed", None, [])
        return None

    def pytest_itemcollected(self, item: Any) -> None:
        if hasattr(item, "callspec"):
            self.families.setdefault(family_of(item), []).append(item)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        for family, cases in self.families.items():
            earlier = self.known.get(family, [])
            kept = set(earlier).intersection(map(name_of, cases))
            for case, name in zip(cases, earlier if len(earlier) == len(cases) else []):  # noqa: B905
                if name not in kept and name_of(case) not in kept:
                    case.earlier_name = name
        items[:] = [it for it in items if name_of(it) not in self.skip and self._is_named(it)]

    def _is_named(self, item: Any) -> bool:
        family = family_of(item)
        return family.partition("::")[0] not in self.in_part or family in (self.only or ())


def family_of(item: Any) -> str:
    """An id without its parameters."""
    file, separator, name = name_of(item).partition("::")
    return file + separator + name.partition("[")[0]


def fingerprint(value: Any, depth: int = 4) -> str:
    """A digest of a parameter. It calls none of the project's code, not even `__repr__`."""
    kind = type(value)
    parts: list[Any] = []
    text = kind.__name__
    if kind.__module__ in _PLAIN_MODULES or kind in (str, bytes, int, float, bool, complex, range):
        text = hex(value) if kind is int else repr(value).replace(COPY, "")
    elif issubclass(kind, type):
        text = value.__name__
    elif kind is FunctionType:
        parts = [value.__name__, value.__code__.co_code, value.__code__.co_consts]
    elif kind in (list, tuple, set, frozenset, dict):
        parts = list(value.items() if kind is dict else value)
    elif issubclass(kind, tuple):
        parts = list(tuple.__iter__(value))
    elif kind.__module__ in ("numpy", "array") or kind is bytearray:
        with suppress(TypeError, ValueError):
            parts = [bytes(memoryview(value))]
    else:
        with suppress(AttributeError, TypeError):
            parts = list(object.__getattribute__(value, "__dict__").items())
    inner = [fingerprint(each, depth - 1) for each in parts[: 4**depth]] if depth else []
    whole = [text, len(parts), sorted(inner) if kind in (set, frozenset) else inner]
    return hashlib.blake2s(ascii(whole).encode(), digest_size=6).hexdigest()


def is_file(collector: Any) -> bool:
    return isinstance(collector, pytest.File) and not isinstance(collector, pytest.Package)


def unwrapped(error: BaseException) -> BaseException:
    """Without pytest's own exceptions around it."""
    while type(error).__name__ in ("CollectError", "ConftestImportFailure") and error.__context__:
        error = error.__context__
    return error


def origin_of(error: BaseException) -> tuple[str | None, int]:
    """The project's file and line where an error arose, or the module that lacks a name."""
    error = unwrapped(error)
    if isinstance(error, (SyntaxError, ImportError)):
        return relative(getattr(error, "filename", None) or getattr(error, "path", "")), 0
    places = [(it.f_code.co_filename, line) for it, line in traceback.walk_tb(error.__traceback__)]
    return (relative(places[-1][0]), places[-1][1]) if places else (None, 0)


def describe(error: BaseException) -> str:
    """An exception in one short line."""
    error = unwrapped(error)
    if isinstance(error, pytest.FixtureLookupError):
        return f"fixture {error.argname!r} not found"
    try:
        text = " ".join(str(error)[:2000].replace(COPY, "").replace(HOME, "~").split())
    except Exception:
        text = ""
    return f"{type(error).__name__}: {text}"[:300].rstrip(": ")


class Reporter:
    def __init__(self, channel: Channel, plan: dict[str, Any], selection: SuiteSelection) -> None:
        self.channel, self.plan, self.selection = channel, plan, selection
        self.clock, self.bytecode = time.monotonic, _installed_bytecode()
        self.seed, self.deselected = _random_state(), 0
        self.chance, self.calls = False, 0
        self.readers: dict[str, list[str]] = {}
        self.opened: set[str] = set()
        self.plugins: list[str] = []
        self.began = self.clock()
        self.test: dict[str, Any] = {}
        self.given = set(os.environ)
        self.unset: dict[str, list[str]] = {}
        if plan["data"] or plan["changed"]:
            sys.addaudithook(self._note_reader)
        os.environ["REASON_TREE_UNSET"] = _UNSET
        startup.record_unset(_UNSET)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        name = name_of(collector)
        self._note_unset(".")
        if is_file(collector):
            self.channel.send(start=name)
        report = (yield).get_result()
        if report.failed:
            error = getattr(getattr(report, "call", None), "excinfo", None)
            why = {"note": describe(error.value), "origin": origin_of(error.value)} if error else {}
            self.channel.send(end=name, outcome="failed", started=False, **why)
        elif report.skipped:
            self.channel.send(end=name, outcome="skipped", started=False)
        self.channel.send(start=".")
        self._note_unset(name)

    def pytest_deselected(self, items: list[Any]) -> None:
        self.deselected += len(items)

    def pytest_collection_finish(self, session: Any) -> None:
        self._note_unset(".")
        self.bytecode.save()
        self._note_draws()
        holders, doctests = set(), {}
        for item in session.items:
            if hasattr(item, "dtest"):
                examples = item.dtest.examples
                doctests[name_of(item)] = [[e.source, e.want, sorted(e.options)] for e in examples]
            elif isinstance(item, pytest.Function):
                holders |= {str(item.path), os.path.join(COPY, item.location[0])}
        plugins = session.config.pluginmanager.get_plugins()
        files = (relative(getattr(plugin, "__file__", "")) for plugin in plugins)
        spare = set(self.plan.get("spare", ()))
        spared = [name for name in map(name_of, session.items) if name in spare]
        session.items[:] = [item for item in session.items if name_of(item) not in spare]
        self.channel.send(
            collected=[name_of(item) for item in session.items],
            spared=spared,
            test_files=sorted(filter(None, map(relative, holders))),
            plugins=sorted(filter(None, files)),
            doctests=doctests,
            cases={
                family: {name_of(case): _arguments(case) for case in cases}
                for family, cases in self.selection.families.items()
            },
            distributed=self.selection.distributed,
            deselected=self.deselected,
            seconds=self.clock() - self.began,
        )

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Any:
        self.channel.send(start=name_of(item))
        self.test = {"phases": set(), "outcomes": set(), "skips": 0}
        began, traced = self.clock(), family_of(item) in self.plan["trace"]
        if traced:
            os.environ["REASON_TREE_CALLS"] = _CALLS  # For the Python processes that it starts.
            startup.record_calls(_CALLS)
        stopped = (yield).excinfo
        calls = _recorded_calls() if traced else []
        phases, outcomes = self.test["phases"], self.test["outcomes"]
        if stopped:
            self.test["note"] = f"it stopped the run with {describe(stopped[1])}"
        if stopped or "failed" in outcomes:
            outcome = "failed"
        else:
            whole = phases == {"setup", "call", "teardown"}
            outcome = "passed" if whole and outcomes == {"passed"} else "skipped"
        self.channel.send(
            end=name_of(item),
            outcome=outcome,
            note=self.test.get("note", ""),
            seconds=self.clock() - began,
            skips=self.test["skips"],
            started="call" in phases or bool(stopped),
            origin=self.test.get("origin", (None, 0)),
            unset=self._sought(),
            calls=calls + [(file, 0, ()) for file in self.test.get("read", ()) if traced],
        )
        self.test = {}

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: Any) -> Any:
        watched = family_of(item) in self.plan["watch"] and not self.chance
        if watched:
            self.calls = 0
            sys.setprofile(self._note_chance)
        yield
        if watched:
            sys.setprofile(None)
        self._note_draws()

    pytest_runtest_setup = pytest_runtest_call

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Any:
        """A test that raised has not passed, even if another hook rewrites its report."""
        error = call.excinfo
        report = (yield).get_result()
        error = error or call.excinfo
        if error:
            self.test.setdefault("note", describe(error.value))
            self.test.setdefault("origin", origin_of(error.value))
        if error and report.passed:
            self.test["outcomes"].add("failed")

    def pytest_runtest_logreport(self, report: Any) -> None:
        subtest = hasattr(report, "context")
        if report.outcome == "rerun":  # pytest-rerunfailures goes by the last attempt.
            self.test["outcomes"].clear()
        elif subtest and report.skipped:
            self.test["skips"] += 1
        elif hasattr(report, "wasxfail") or report.skipped:
            self.test["outcomes"].add("skipped")
        else:
            self.test["outcomes"].add("passed" if report.passed else "failed")
        if isinstance(report.longrepr, str):  # Such as a strict xfail that passes.
            self.test.setdefault("note", report.longrepr[:300])
        if not subtest:
            self.test["phases"].add(report.when)

    def pytest_sessionfinish(self, session: Any) -> None:
        plugins = session.config.pluginmanager.get_plugins()
        self.plugins = [type(each).__qualname__ for each in plugins if _is_projects(type(each))]

    def pytest_internalerror(self, excinfo: Any) -> None:
        self.channel.send(end=".", outcome="aborted", note=describe(excinfo.value))

    def _note_chance(self, frame: FrameType, event: str, called: Any) -> None:
        self.calls += 1
        name = getattr(called, "__name__", "") if event == "c_call" else ""
        # Libraries read the clock for logs and time-outs. It counts if the project asks for it.
        callers = (frame, frame.f_back or frame)
        asked = name in _CLOCK and any(it.f_code.co_filename.startswith(COPY) for it in callers)
        if asked or name in _CHANCE:
            self.chance |= not frame.f_globals.get("__name__", "").startswith(_INFRASTRUCTURE)
        if self.chance or self.calls > 100_000:
            sys.setprofile(None)

    def _note_draws(self) -> None:
        """Some plugins seed the generator before each test. Only a draw from it is chance."""
        state = _random_state()
        self.chance |= state != self.seed and state[1][-1] != _JUST_SEEDED

    def _note_reader(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or not isinstance(arguments[0], (str, os.PathLike)):
            return
        file = None if arguments[0] in (_CALLS, _UNSET) else relative(arguments[0])
        if file:
            self.opened.add(file)
        if file and file in self.plan["data"]:
            frame: FrameType | None = sys._getframe(1)
            while frame and not frame.f_code.co_filename.startswith(COPY):
                frame = frame.f_back
            reader = frame.f_code.co_filename[len(COPY) :] if frame else "conftest.py"
            self.readers.setdefault(file, []).append(reader)
            self.test.setdefault("read", set()).add(file)

    def _sought(self) -> list[str]:
        """The variables found missing since the last call, but for those that a test removed."""
        return [name for name in _drained(_UNSET) if name not in self.given]

    def _note_unset(self, scope: str) -> None:
        if names := self._sought():
            self.unset.setdefault(scope, []).extend(names)

    def finish(self, status: int) -> None:
        self._note_unset(".")
        self.bytecode.save()
        files = (getattr(it, "__dict__", {}).get("__file__") for it in list(sys.modules.values()))
        self._note_draws()
        self.channel.send(
            status=status,
            chance=self.chance or "numpy.random" in sys.modules,
            readers=self.readers,
            opened=sorted(self.opened),
            extensions=[
                it for it in map(str, files) if it.endswith(".so") and not startup.is_standard(it)
            ],
            installed_builds=_installed_builds() if self.plan["data"] else [],
            unset=self.unset,
            tampered=sorted(self.plugins + _replaced()),
            strays=_strays(self.plan["changed"]),
        )


def _recorded_calls() -> list[Any]:
    """Stop recording, and empty the log."""
    sys.setprofile(None)
    threading.setprofile(None)
    os.environ.pop("REASON_TREE_CALLS", None)
    return _drained(_CALLS)


def _drained(log: str) -> list[Any]:
    with _open(log, "ab+") as stream:
        stream.seek(0)
        lines = sorted(set(stream))
        stream.truncate(0)
    return [ast.literal_eval(line.decode()) for line in lines]


def _arguments(case: Any) -> list[str]:
    return [fingerprint(value) for _, value in sorted(case.callspec.params.items())]


def _installed_builds() -> list[str]:
    """Extension modules that were built from the project, and installed outside it."""
    from importlib.metadata import distributions
    from urllib.parse import unquote

    found = []
    for each in distributions():
        source = json.loads(each.read_text("direct_url.json") or "{}").get("url", "")
        if f"{unquote(source)}/".startswith(f"file://{ORIGINAL}"):
            found += [str(file) for file in each.files or () if file.suffix == ".so"]
    return found


def _is_projects(thing: Any) -> bool:
    if isinstance(thing, FunctionType):
        return thing.__code__.co_filename.startswith(COPY)
    module = sys.modules.get(thing.__module__)
    return str(getattr(module, "__file__", "")).startswith(COPY)


def _replaced() -> list[str]:
    """The parts of pytest and unittest that are now the project's own functions."""
    found = []
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] not in _FRAMEWORKS or relative(vars(module).get("__file__")):
            continue
        for key, value in list(vars(module).items()):
            own = issubclass(type(value), type) and value.__module__ == name
            for member, part in (vars(value) if own else {"": value}).items():
                if type(part) is FunctionType and _is_projects(part):
                    found.append(f"{name}.{key}.{member}".rstrip("."))
    return found


def _strays(changed: list[str]) -> list[str]:
    """Modules of the project that were imported from somewhere else than this copy."""
    names = set()
    for path in changed:
        folder, name = os.path.split(os.path.splitext(path)[0])
        while folder and os.path.exists(os.path.join(COPY, folder, "__init__.py")):
            folder, package = os.path.split(folder)
            name = f"{package}.{name}".replace(".__init__", "")
        if not any(relative(getattr(m, "__file__", "")) == path for m in _named(name)):
            names.add(name)
    strays = []
    for name, module in list(sys.modules.items()):
        file = os.path.realpath(getattr(module, "__dict__", {}).get("__file__") or COPY + "_")
        own = file[len(ORIGINAL) :]
        in_original = file.startswith(ORIGINAL) and (own in changed or os.path.exists(COPY + own))
        if in_original or (
            name in names and not file.startswith(COPY) and not startup.is_standard(file)
        ):
            strays.append(name)
    return sorted(strays)


def _named(name: str) -> list[Any]:
    return [m for key, m in list(sys.modules.items()) if f".{key}".endswith(f".{name}")]


def _installed_bytecode() -> Any:
    """Its module is loaded by path, as this folder is kept off the project's `sys.path`."""
    spec: Any = spec_from_file_location("bytecode", f"{os.path.dirname(__file__)}/bytecode.py")
    spec.loader.exec_module(module := module_from_spec(spec))
    bytecode = module.Bytecode(COPY, f"{os.path.dirname(BASETEMP)}/bytecode")
    bytecode.install()
    return bytecode


def main() -> None:
    channel = Channel()
    plan = channel.receive()
    if int(pytest.__version__.partition(".")[0]) < 7:
        sys.exit(f"pytest {pytest.__version__} is too old: install pytest 7 or later")
    selection = SuiteSelection(plan)
    reporter = Reporter(channel, plan, selection)
    try:
        status = selection.run(plan["arguments"], reporter)
    except Exception:  # A plugin could not start, as pytest-django cannot with broken settings.
        traceback.print_exc()
        status = pytest.ExitCode.INTERNAL_ERROR
    sys.stderr.flush()
    reporter.finish(status)
    channel.leave(0)  # A thread that a test left running must not hold up the verdict.


if __name__ == "__main__":
    main()
