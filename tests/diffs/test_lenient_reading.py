"""Where each hunk and file of a diff goes, and when the user is told that git may disagree."""

import zlib
from base64 import b85encode
from string import ascii_uppercase
from textwrap import indent

import pytest

from reason_tree.contract import InputError
from reason_tree_adapters.inputs.diffs import fitting, read_diff, write_diff
from reason_tree_verifiers.shared.patches import Change, applying, parsing
from repair.projects import write
from stress.sizes import capped

HEAD = "--- a/f\n+++ b/f\n"
GIT = "diff --git a/f b/f\n"
EDIT = "@@ -1 +1 @@\n-x\n+y\n"
ADD = "@@ -0,0 +1 @@\n+y\n"
NO_END = "\\ No newline at end of file\n"


@pytest.fixture
def read(tmp_path):
    """The new contents, and the line that the warning names."""

    def run(text, files):
        root, said = write(tmp_path / "top/shop", {k: v.encode() for k, v in files.items()}), []
        root.mkdir(parents=True, exist_ok=True)
        changes = read_diff(text, root, "fix", warn=said.append)
        new = {name: it.new if it.new is None else it.new.decode() for name, it in changes.items()}
        return new, int(said[0].split(":")[0].split()[-1]) if said else None

    return run


def lines(letters):
    return "".join(f"{letter}\n" for letter in letters)


@pytest.mark.parametrize(
    ("old", "hunks", "new", "doubt"),
    [
        ("abc", "@@ -1,2 +1,2 @@\n-a\n+x\n b\n", "xbc", None),
        ("abc", "@@ -2,2 +2,2 @@\n b\n-c\n+x\n", "abx", None),
        ("abcd", "@@ -2,2 +2,2 @@\n-b\n+x\n c\n", "axcd", None),
        ("abc", "@@ -2,2 +9,2 @@\n b\n-c\n+x\n", "abx", None),
        ("abc", "@@ -1,2 +9,2 @@\n-a\n+x\n b\n", "xbc", None),
        ("", "@@ -0,0 +1 @@\n+x\n", "x", None),
        ("ababab", "@@ -3,2 +3,2 @@\n-a\n+x\n b\n", "abxbab", None),
        ("ababab", "@@ -1,2 +1,4 @@\n+x\n+y\n a\n b\n@@ -3,2 +5,1 @@\n-a\n b\n", "xyabbab", None),
        ("ababab", "@@ -1,2 +1 @@\n-a\n b\n@@ -3,2 +2,1 @@\n-a\n b\n", "bbab", None),
        # git goes by the new line number, or takes these to the start or the end.
        ("ababab", "@@ -3,2 +5,2 @@\n-a\n+x\n b\n", "abxbab", 3),
        ("abab", "@@ -2 +2 @@\n-b\n+x\n", "axab", 3),
        ("abab", "@@ -1 +1 @@\n-a\n+x\n", "xbab", 3),
        ("abc", "@@ -2,0 +3 @@\n+x\n", "abxc", 3),
        ("abc", "@@ -0,0 +1 @@\n+x\n", "xabc", 3),
        ("abc", "@@ -9,0 +10 @@\n+x\n@@ -10,0 +12 @@\n+y\n", "abcxy", 3),
        ("abc", "@@ -1,2 +1,2 @@\n-b\n+x\n c\n", "axc", 3),
        ("abcd", "@@ -2,2 +2,2 @@\n-b\n+x\n c\n@@ -3,2 +3,2 @@\n c\n-d\n+y\n", "axcy", 7),
        # Wrong numbers, or none.
        ("zzqabab", "@@ -1 +1 @@\n-q\n@@ -4,2 +3 @@\n-a\n b\n", "zzabb", 3),
        ("qabab", "@@\n-q\n@@ -4,2 +3 @@\n-a\n b\n", "abb", 3),
        ("abcd", "@@ -9 +9 @@\n-b\n@@ -1 +1 @@\n-c\n", "ad", 3),
        ("abcd", "@@ -4 +4 @@\n-c\n@@ -1 +1 @@\n-a\n", "bd", 3),
        ("abca", "@@ -4 +4 @@\n-b\n@@ -1,0 +1 @@\n+x\n", "xaca", 3),
        ("aqa", "@@\n-q\n+r\n@@\n-a\n+x\n", "arx", 3),
        ("aqb", "@@\n-q\n@@\n-a\n", "b", 3),
        ("ab", "@@\n+x\n", "abx", 3),
        ("ab", "-a\n b\n", "b", 1),
        ("ab", "+x\n a\n", "xab", 1),
        ("ab", "@@@ -1,2 +1 @@\n-a\n b\n", "b", 3),
        ("ab", "@@ -1,2 +1 @@\n-a\n b\n@@ -9,0 +9,0 @@\n", "b", 1),
        # Counts that do not add up.
        ("ab", "@@ -1,2 +1,2 @@\n a\n-b\n+x\n+y\n", "axy", 3),
        ("ab", "@@ -1,3 +1,2 @@\n a\n-b\n+x\n", "ax", 3),
        ("ab", "@@ -1,2 +1,3 @@\n a\n-b\n+x\n", "ax", 3),
        ("ab", "@@ -1,3 +1,3 @@\n a\n-b\n+x\nDone.\n", "ax", 3),
        ("ab", "@@ -1,2 +1,2 @@\n a\n-b\n+x\n A remark.\n", "ax", None),
        ("ab", "@@ -1,2 +1,2 @@\n a\n-b\n+x", "ax", 1),
        ("ab", "@@ -1,2 +1,2 @@\n a\n-b\n+x\n-- \nA signature\n", "ax", None),
        ("ab", "@@\n a\n-b\n+x\n-- \n2.39\n", "ax", 3),
        ("ab", "@@\n-a\n b\n\nWhy:\n it is shorter.\n", "b", 3),
        ("a1b", "@@\n-a\n1\n-b\n", "1", 3),
        ("qacqab", "@@\nq\n-a\n b\n", "qacqb", 3),
        (["a", "- ", "b"], "@@\n a\n-- \n b\n", "ab", 3),
        (["a", "", "b"], "@@ -1,3 +1,2 @@\n-a\n\n b\n", ["", "b"], None),
        (["a", "-- x"], "@@ -1,2 +1,2 @@\n a\n--- x\n+++ y\n", ["a", "++ y"], None),
        (["-- x", "a"], "@@ -1,2 +1,2 @@\n--- x\n+++ y\n a\n", ["++ y", "a"], None),
        (["-- x", "a"], "@@ -1 +1 @@\n--- x\n+++ y\n@@ -2 +1,0 @@\n-a\n", ["++ y"], 3),
        (["a ", "b", "a", "b"], "@@ -1,2 +1 @@\n a\n-b\n", ["a ", "a", "b"], 3),
        (["z", "a ", "b", "a", "b"], "@@\n a\n-b\n", ["z", "a ", "b", "a"], 3),
        (["\ufeffa", "b"], "@@\n a\n-b\n", ["\ufeffa"], 3),
    ],
)
def test_where_a_hunk_goes(read, old, hunks, new, doubt):
    assert read(HEAD + hunks, {"f": lines(old)}) == ({"f": lines(new)}, doubt)


@pytest.mark.parametrize(
    ("old", "text", "new", "doubt"),
    [
        ("x", f"{HEAD}@@ -1 +1 @@\n-x\n{NO_END}+y\n{NO_END}", "y", None),
        ("x", f"{HEAD}@@ -1 +1 @@\n-x\n{NO_END}+y\n{NO_END}".replace("\n", "\r\n"), "y", None),
        ("x\r\n", f"{HEAD}@@ -1 +1 @@\n-x\n+y\n{NO_END}", "y", 3),
        ("x\r\n", f"{HEAD}@@ -1 +1 @@\n-x\r\n+y\n", "y\n", None),
        ("x\r\n", f"{HEAD}@@ -1,0 +2 @@\n+y\n", "x\r\ny\r\n", 3),
        ("x\n", f"{HEAD}@@ -1 +1,2 @@\n-x\n+y\n{NO_END}+z\n", "y\nz\n", 3),
        ("x", f"{HEAD}@@ -1 +1,2 @@\n x\n+y\n", "x\ny\n", 3),
        ("\\x\ny\n", f"{HEAD}@@\n\\x\n-y\n", "\\x\n", 3),
    ],
)
def test_line_ends(read, old, text, new, doubt):
    assert read(text, {"f": old}) == ({"f": new}, doubt)


def edit(old, new=None):
    return f"--- {old}\n+++ {new or old}\n{EDIT}"


def add(name):
    return f"--- /dev/null\n+++ {name}\n{ADD}"


def moved(verb, old, new):
    return f"diff --git a/{old} b/{new}\n{verb} from {old}\n{verb} to {new}\n"


@pytest.mark.parametrize(
    ("files", "text", "changed", "doubt"),
    [
        ("f shop/f", edit("a/shop/f", "b/shop/f"), "shop/f", None),
        ("shop/f", edit("a/shop/f") + add("b/shop/new/g"), "shop/f shop/new/g", None),
        ("shop/f", add("b/shop/g"), "shop/g", None),
        ("shop/f", edit("a/shop/shop/f") + add("b/shop/g"), "shop/f g", 1),
        ("f", edit("a/f") + add("b/shop/g"), "f shop/g", None),
        ("f", edit("f") + add("b/pkg/g"), "f pkg/g", 1),
        ("tests/f", add("b/shop/tests/g"), "tests/g", 1),
        ("f", add("b/other/g"), "other/g", None),
        ("f", edit("a/top/shop/f"), "f", 1),
        ("f pkg/f", edit("pkg/f"), "pkg/f", 1),
        ("f", edit("v1/f"), "f", None),
        ("f", add("g"), "g", 1),
        ("f", add("pkg/g"), "pkg/g", 1),
        ("f", add("new/g"), "g", None),
        ("new/f", add("new/g"), "new/g", 1),
        ("f v2/f", edit("v1/f", "v2/f"), "f", None),
        ("f pkg/f", edit("lib/g", "pkg/f"), "pkg/f", 1),
        ("f f.new", edit("f", "f.new"), "f", 1),
        ("f f.orig", edit("f.orig", "f"), "f", 1),
        ("f", edit("a/f 2026-01-02 10:00:00", "b/f 2026-01-02 10:00:01"), "f", None),
        ("f", f"--- v1/g\t1970-01-01 00:00:00\n+++ v2/g\t2026-01-02\n{ADD}", "g", None),
        ("f", f"diff --git c/g w/g\nnew file mode 100644\n{add('w/g')}", "g", None),
        ("f", f"{edit('a/f')}--- a/f\n+++ b/f\n@@ -1 +1 @@\n-y\n+y\n", "f", None),
        ("f g", f"{HEAD}@@ -1,3 +1,3 @@\n-x\n+y\n{edit('a/g')}", "f g", 3),
        ("f g", f"{HEAD}@@ -1,2 +1,3 @@\n-x\n+y\n{edit('a/g')}", "f g", 3),
        ("f", f"new file mode 100644\n*** Move to: z\nGIT binary patch\n{edit('a/f')}", "f", None),
        ("f", f"{GIT}nonsense 120000\n{edit('a/f')}", "f", 1),
        ("f", "*** Add File: g\n+y\n", "g", 1),
        ("f", f"--- a/g\n+++ b/g\n{ADD}", "g", None),
        ("f", indent(f"1. Apply:\n```diff\n{edit('a/f')}```\n", "   "), "f", 1),
        ("f", f"Not this:\n{indent(edit('a/g'), ' ')}{edit('a/f')}", "f", None),
    ],
)
def test_which_file_is_meant(read, files, text, changed, doubt):
    given = dict.fromkeys(files.split(), "x\n")
    assert read(text, given) == (dict.fromkeys(changed.split(), "y\n"), doubt)


@pytest.mark.parametrize(
    ("text", "new", "doubt"),
    [
        (moved("rename", "f", "g"), {"f": None, "g": "x\n"}, None),
        (moved("rename", "f", "g") + edit("a/f", "b/g"), {"f": None, "g": "y\n"}, None),
        (
            moved("rename", "f", "g") + edit("a/other").replace("-x", "-o"),
            {"f": None, "g": "x\n", "other": "y\n"},
            4,
        ),
        (f"diff --git a/f b/f\nSo:\n{edit('a/f', 'b/f')}", {"f": "y\n"}, 1),
        (f"{edit('a/f')}diff --git  /other b/other\ndeleted file mode 100644\n", {"f": "y\n"}, 6),
        (f"{edit('a/f')}diff -u a/other b/other\n", {"f": "y\n"}, None),
        (moved("copy", "f", "g"), {"g": "x\n"}, None),
        (edit("a/f") + moved("copy", "f", "g"), {"f": "y\n", "g": "x\n"}, None),
        (edit("a/f") + moved("rename", "f", "g"), {"f": None, "g": "y\n"}, 6),
        (moved("rename", "f", "g") + add("b/f"), {"f": "y\n", "g": "x\n"}, 4),
        (f"diff --git a/z b/z\n{edit('a/f')}", {"f": "y\n"}, 1),
        (
            moved("rename", "f", "g") + moved("rename", "other", "f"),
            {"f": "o\n", "g": "x\n", "other": None},
            None,
        ),
        ("--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n", {"f": None}, None),
        ("*** Delete File: f\n", {"f": None}, 1),
        ("*** Update File: f\n*** Move to: g\n", {"f": None, "g": "x\n"}, 1),
        ("--- /dev/null\n+++ b/g\n", {"g": ""}, 1),
        ("diff --git a/g b/g\nnew file mode 100644\n", {"g": ""}, None),
    ],
)
def test_files_that_come_and_go(read, text, new, doubt):
    assert read(text, {"f": "x\n", "other": "o\n"}) == (new, doubt)


def test_a_full_path_into_the_project(read, tmp_path):
    root = tmp_path / "top/shop"
    text = f"{edit(root / 'f')}*** Update File: {root}/g\n*** Move to: {root}/sub/h\n"
    assert read(text, {"f": "x\n", "g": ""}) == ({"f": "y\n", "g": None, "sub/h": ""}, 1)


def test_modes_and_a_patch_on_top_of_another(tmp_path):
    write(tmp_path, {"f": "x\n", "run": "x\n"})
    (tmp_path / "run").chmod(0o755)
    first = read_diff(edit("a/run"), tmp_path, "fix")
    assert first == {"run": Change(b"x\n", b"y\n", True, True)}
    text = f"{GIT}old mode 100644\nnew mode 100755\n{moved('rename', 'run', 'go')}"
    assert read_diff(text, tmp_path, "fix", first) == {
        "f": Change(b"x\n", b"x\n", False, True),
        "run": Change(b"x\n", None, True, True),
        "go": Change(None, b"y\n", False, True),
    }
    text = "diff --git a/run b/run\nold mode 100755\nnew mode 100644\n"
    assert read_diff(text, tmp_path, "fix") == {"run": Change(b"x\n", b"x\n", True, False)}


BLOB = write_diff({"blob": Change(None, bytes(100))})


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (f"{HEAD}@@ -9,2 +9,2 @@\n-x\n+y\n", "line 3: this hunk fits f in several places"),
        (f"{HEAD}@@\n-q\n@@ -9 +9 @@\n-x\n", "line 5: this hunk fits f in several places"),
        (f"{HEAD}@@\n-x\n-absent\n", "it has no line 'absent'"),
        (f"{HEAD}@@\n-q\n-q\n", "not there in this order"),
        (f"{HEAD}@@\n-q\n x\n x\n", "not there in this order"),
        (f"{add('b/g')}{GIT}index 1a..2b\n", "line 5: no change follows"),
        ("--- a/f\n+++ /dev/null\n@@\n-q\n", "holds more than"),
        (f"{GIT}deleted file mode 100644\n", "holds more than"),
        (moved("rename", "f", "sub/g"), "sub/g, which exists already"),
        (moved("copy", "absent", "f"), "no file absent"),
        (moved("rename", "absent", "f"), "no file absent"),
        (moved("rename", "f", ".git/g"), "version control"),
        (moved("rename", "env/lib", "g"), "an environment"),
        (edit("a/other/f"), "no file other/f"),
        (edit("a/../f"), "may not reach outside"),
        (edit("a/f", "b/../f"), "may not reach outside"),
        (add("b/g\0"), "may not reach outside"),
        (add("/dev/null"), "may not reach outside"),
        (add("/"), "outside the project"),
        (add("b/loop"), "behind a link"),
        (add("b/Node_Modules/g"), "a cache"),
        (add("b/conda/lib/g"), "an environment"),
        (add("b/sub"), "cannot be a file"),
        (add("b/f/g"), "cannot be a file"),
        (add("b/g") + add("b/g/h"), "g would be both"),
        (add("b/" + "g" * 256), "too long"),
        (add("b/" + "g/" * 500 + "g"), "too long"),
        (add("b/\ud800"), "not valid text"),
        (BLOB.replace("literal", "delta"), "line 4: this binary patch is a delta"),
        (BLOB.replace("literal 100", "literal 99"), "damaged"),
        (BLOB[:-30], "damaged"),
        (BLOB + EDIT, "no file is named"),
    ],
)
def test_refusals(read, tmp_path, text, complaint):
    files = {"f": "x\nq\nx\n"} | dict.fromkeys(["sub/g", "env/lib", "env/pyvenv.cfg"], "")
    (write(tmp_path / "top/shop", {"conda/conda-meta/x": ""}) / "loop").symlink_to("loop")
    with pytest.raises(InputError, match=complaint):
        read(text, files)


def test_the_longest_names(read):
    names = ["g" * 255, "h/" * 499 + "hh"]
    assert read("".join(add(f"b/{name}") for name in names), {})[0].keys() == set(names)


TWO = f"{HEAD}@@\n-x\n+y\n{HEAD}@@\n-y\n+z\n"


@pytest.mark.parametrize(
    ("module", "limit", "text", "size"),
    [
        (parsing, "MAX_BYTES", TWO, len(TWO)),
        (parsing, "MAX_FILES", TWO, 2),
        (parsing, "MAX_HUNKS", TWO, 2),
        (fitting, "MAX_SEARCHED_LINES", TWO, 2),
        (applying, "MAX_TOUCHED_BYTES", TWO, 4),
    ],
    ids=lambda each: each if str(each).startswith("MAX") else "",
)
def test_each_limit(read, monkeypatch, module, limit, text, size):
    monkeypatch.setattr(module, limit, size)
    assert read(text, {"f": "x\n"})[0] == {"f": "z\n"}
    monkeypatch.setattr(module, limit, size - 1)
    with pytest.raises(InputError) as raised:
        read(text, {"f": "x\n"})
    assert raised.value.code == "too_large"


def packed(name, content, width=26):
    content = bytes(content)
    data, size, sizes = zlib.compress(content), len(content), f" {ascii_uppercase}a"
    rows = [data[at : at + width] for at in range(0, len(data), width)]
    text = "".join(f"{sizes[len(row)]}{b85encode(row, pad=True).decode()}\n" for row in rows)
    header = f"diff --git a/{name} b/{name}\nnew file mode 100644\n"
    return f"{header}GIT binary patch\nliteral {size}\n{text}\n"


def test_binary_files_count_together(read, monkeypatch):
    monkeypatch.setattr(parsing, "MAX_BYTES", 2000)
    assert len(read(packed("g", 1000) + packed("h", 1000), {})[0]) == 2
    with pytest.raises(InputError, match="too big"):
        read(packed("g", 1000) + packed("h", 1001), {})


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["hunks", "files", "packed"])
def test_the_command_refuses_a_huge_diff_in_little_memory(tmp_path, kind):
    text = {
        "hunks": lambda: HEAD + "@@\n+x\n" * 2_000_000,
        "files": lambda: "*** Add File: f\n" * 900_000,
        "packed": lambda: packed("g", 15_000_000) * 400,
    }[kind]()
    write(tmp_path, {"project/f": "x\n", "huge.patch": text.encode()})
    given = [tmp_path / "project", "--answer", tmp_path / "huge.patch"]
    done = capped("check", "repair", *given, megabytes=600)
    assert done.returncode == 2 and ("limit" in done.stderr or "too big" in done.stderr)


@pytest.mark.parametrize("width", [26, 27])
def test_binary_rows_of_any_width(read, width):
    text = "".join(map(str, range(99)))
    assert read(packed("g", text.encode(), width), {}) == ({"g": text}, None)


def test_names_that_could_be_misread(read, tmp_path):
    draft, root = write(tmp_path, {"draft/f": "y\n"}) / "draft/f", tmp_path / "top/shop"
    assert read(add("b/shop/f"), {"f": "x\n", "shop/g": ""}) == ({"shop/f": "y\n"}, None)
    assert read(add("a"), {})[0] == {"a": "y\n"}
    assert read(edit("f", draft), {})[0] == read(edit(f"a{root}/f"), {})[0] == {"f": "y\n"}
    (root / "f").chmod(0o645)
    assert not read_diff(edit("f"), root, "fix")["f"].executable


@pytest.mark.parametrize(
    ("old", "hunks", "new"),
    [
        (["a"], "@@\n a\n+++ y\n", ["a", "++ y"]),
        (["-- x", "a"], "@@\n--- x\n a\n", ["a"]),
        (["a", "", "b", "a", "", "c"], "@@\n-a\n\n c\n", ["a", "", "b", "", "c"]),
        (["a", "b"], "@@ -1,2 +1,2 @@\n a\n-b\n+c\n@@ -2 +2 @@\n-c\n+d\n", ["a", "d"]),
    ],
)
def test_lines_that_could_be_misread(read, old, hunks, new):
    got, doubt = read(HEAD + hunks, {"f": lines(old)})
    assert got == {"f": lines(new)} and doubt


def test_a_place_before_the_start_is_not_counted_from_the_end(read):
    with pytest.raises(InputError, match="several places"):
        read(f"{HEAD}@@ -9 +9 @@\n-q\n+r\n@@ -7 +7 @@\n-a\n", {"f": lines("qabab")})


def test_odd_paths_and_an_empty_hunk(read, tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "top/shop")
    assert read(edit(tmp_path / "link/f"), {"f": "x\n"})[0] == {"f": "y\n"}
    for text, complaint in [(add("b/d/" + "g" * 256), "too long"), (f"{HEAD}@@\n", "no change")]:
        with pytest.raises(InputError, match=complaint):
            read(text, {})
