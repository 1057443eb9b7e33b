"""What a command finds in its copy, and how it ends."""

import os
import shutil
import signal
import tempfile
from pathlib import Path
from types import SimpleNamespace

import anyio
import pytest

import reason_tree
from reason_tree.contract import InputError, Solved
from reason_tree_verifiers.shared import sandbox
from reason_tree_verifiers.shared.patches import Change
from reason_tree_verifiers.shared.sandbox import Sandbox, Undecided, processes, supervisor
from reason_tree_verifiers.shared.sandbox.processes import Finished, Place
from repair.projects import BUGGY, git, write
from stress.domains.repair.trees import environment

pytestmark = pytest.mark.slow


@pytest.fixture
def inside(project, python, scratch, without_bubblewrap):
    def run(work, changes=(), python=python):
        async def main():
            async with Sandbox.open(project, python, False) as box:
                async with box.copy(dict(changes)) as copy:
                    done = await work(copy)
                assert os.listdir(box.scratch) == []
                return done

        try:
            return anyio.run(main)
        finally:
            assert os.listdir(scratch) == []

    return run


def shell(command, seconds=60):
    return lambda copy: copy.place(7).run(command, seconds)


def test_the_surroundings(inside, monkeypatch, python):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    command = "cat calc.py; touch ~/a $TMPDIR/b; echo $TZ $PYTHONHASHSEED; tail -1 $(which python3)"
    done = inside(shell(command), {"calc.py": Change(BUGGY.encode(), b"new\n")})
    assert done == Finished(0, f'new\nAsia/Tokyo 7\nexec {python} "$@"', "")


def test_the_copy_is_imported_however_the_project_is_installed(inside, project, tmp_path):
    names = ["src/near.py", "lib/listed.py", "hooked/far.py", "lib/.tox/kept.py", "json.py"]
    write(project, dict.fromkeys(names, ""))
    hook = f"""\
        import importlib.util, sys
        class Finder:
            @staticmethod
            def find_spec(name, path=None, target=None):
                if name == "far":
                    return importlib.util.spec_from_file_location(name, "{project}/hooked/far.py")
                if name == "virtual":
                    return importlib.machinery.ModuleSpec(name, None, is_package=True)
                if name == "custom":
                    return importlib.machinery.ModuleSpec(name, None, origin="?", is_package=True)
        sys.meta_path.append(Finder)
        """
    files = {"it.pth": f"{project}/lib\n{project}/lib/.tox\nimport editable\n", "editable.py": hook}
    files |= {"near.py": "", "sitecustomize.py": "print('theirs')"}
    write(environment(tmp_path / "environment", with_pytest=False), files)
    show = (
        "import calc, near, listed, far, kept, json, virtual, custom, importlib.util\n"
        "print(*('/copy/' in it.__file__ for it in (calc, near, listed, far, kept, json)))\n"
        "print(importlib.util.find_spec('absent'))"
    )
    done = inside(shell(f'cd; python -c "{show}"'), python=str(tmp_path / "environment/bin/python"))
    assert done == Finished(0, "theirs\nTrue True True True False False\nNone\n", "")


def test_a_package_named_src_is_not_a_source_root(inside, project):
    write(project, {"src/__init__.py": "", "src/inner.py": ""})
    done = inside(shell("python -c 'import inner'"))
    assert done.errors.startswith("Traceback") and "No module named 'inner'" in done.errors


def test_a_script_talks_in_lines(inside):
    async def talk(copy):
        status = supervisor.OVER_LIMIT
        code = f"import sys; print(input()); sys.stderr.write('Bye'); sys.exit({status})"
        async with copy.script("-IS", "-c", code) as script:
            await script.send([1])
            early = script.over_limit
            said = [await script.receive(60), await script.receive(60)]
            return early, said, script.over_limit, script.errors

    assert inside(talk) == (False, [[1], None], True, "Bye")


def test_a_folder_without_rights_is_removed(inside):
    assert inside(shell("mkdir -p a/b && chmod 0 a/b a")).status == 0


def run(command, seconds=60, given=""):
    return anyio.run(Place(Path(), os.environ).run, command, seconds, given)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cat; echo no >&2; exit 3", Finished(3, "given", "no\n")),
        ("kill -9 $$", Finished(137)),
        ("kill $$", Finished(143)),
        ("yes | head -c 20000", Finished(0, "y\n" * 8000)),
        ("ulimit -c; ulimit -d", Finished(0, f"0\n{supervisor.MEMORY_BYTES >> 10}\n")),
        ("(sleep 0.05 &); sleep 0.1; exit 4", Finished(4)),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_how_a_command_ends(command, expected):
    assert run(command, given="given") == expected


def test_a_command_past_its_time_is_ended():
    done = run("echo $$; exec sleep 99", 0.5)
    assert done.status is None and not os.path.exists(f"/proc/{done.output.strip() or 0}")


def test_a_command_is_ended_even_where_the_signal_was_ignored(tmp_path):
    before = signal.signal(signal.SIGTERM, signal.SIG_IGN)
    try:
        run(f"sleep 20; touch {tmp_path}/finished", 0)
    finally:
        signal.signal(signal.SIGTERM, before)
    assert not (tmp_path / "finished").exists()


def test_a_command_leads_its_own_group_with_a_limit_on_threads():
    own, group, limit = run("cut -d' ' -f1,5 /proc/$$/stat; bash -c 'ulimit -u'").output.split()
    threads = int(Path("/proc/loadavg").read_text().split()[3].split("/")[1])
    assert own == group and int(limit) < threads + 4096


def test_a_command_goes_through_bubblewrap_where_that_works(inside, tmp_path):
    """This one passes on its arguments, which shows what the real one is asked for."""
    write(tmp_path, {"bin/bwrap": '#!/bin/sh\necho "$@"\n'})

    async def work(copy):
        box, done = copy.sandbox, await copy.place().run("it", 60)
        return box.details, box.warnings, done.output.replace(str(copy.home), "HOME")

    details, warnings, asked = inside(work)
    assert (details, warnings) == ({"sandbox": "bubblewrap"}, [])
    assert asked.startswith("--ro-bind / /") and asked.endswith(
        "--bind HOME HOME -- /bin/sh -c it\n"
    )


@pytest.mark.parametrize(
    ("name", "ending"), [(None, ": Denied"), ("calc.py", ": Denied (calc.py)")]
)
def test_a_project_that_cannot_be_copied(inside, monkeypatch, name, ending):
    def refuse(*_):
        raise OSError(13, "Denied", name)

    monkeypatch.setattr(shutil, "copyfile", refuse)
    with pytest.raises(InputError) as raised:
        inside(shell("true"))
    assert raised.value.message.endswith(ending)


def test_a_program_that_is_not_there(inside):
    async def start(copy):
        return await Place(copy.root, {}, ["/no/such/program"]).run("", 60)

    assert inside(start) == Finished(
        127, "", "cannot run /no/such/program: No such file or directory\n"
    )


def test_a_verdict_says_how_it_was_isolated(project, python, isolation):
    async def sure(box):
        return Solved("It is.", details={"own": 1})

    async def unsure(box):
        raise Undecided("flaky", "it varies", "Mend it.")

    one, other = (anyio.run(sandbox.examine, project, python, False, it) for it in (sure, unsure))
    assert (one.details, len(one.warnings)) == (
        {"own": 1, "sandbox": isolation},
        isolation == "none",
    )
    assert (other.code, other.settle) == ("flaky", ("Mend it.",))


def test_why_there_is_no_sandbox(without_bubblewrap, monkeypatch):
    with pytest.raises(InputError, match="cannot make a sandbox"):
        sandbox.find_bubblewrap(required=True)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="is not installed"):
        sandbox.find_bubblewrap(required=True)
    monkeypatch.setattr(processes, "os", SimpleNamespace(name="nt"))
    for attempt in (lambda: sandbox.find_bubblewrap(required=False), lambda: run("true")):
        with pytest.raises(InputError, match="WSL"):
            attempt()


def test_a_project_that_holds_the_temporary_folder(inside, project, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(project))
    with pytest.raises(InputError, match="holds the temporary folder"):
        inside(shell("true"))


@pytest.mark.parametrize(("total", "outcome"), [(2**40, "unknown"), (0, "refuted")])
def test_a_failure_on_a_full_disk_refutes_nothing(monkeypatch, total, outcome):
    """Some file systems say that they have no size."""
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(total=total, free=0))
    assert reason_tree.check("think", "What?", "1", check="false").outcome == outcome


def test_a_copy_has_the_history_but_no_credentials_or_hooks(inside, project):
    top = project.parent
    git(top, "init", "--template=")
    git(top, "add", project.name)
    git(top, "commit", "-m", "Start")
    git(top, "remote", "add", "origin", "https://me:hunter2@example.org/calc?token=hunter2")
    git(top, "config", "http.extraheader", "Authorization: hunter2")
    write(top, {".git/hooks/pre-commit": "hunter2"})
    asked = "git log --format=%s; git remote get-url origin; git ls-files; grep -r hunter2 ../.git"
    assert inside(shell(asked)).output == "Start\nhttps://example.org/calc\ncalc.py\ntest_calc.py\n"
