"""A call in the setting that it needs, written as a pytest test."""

import ast
import builtins
import re
from collections.abc import Sequence
from textwrap import indent

from pydantic import Field

from reason_tree.contract import Record

TEST_NAME = "test_left_open"
_VIEWS = {
    "returns": "{}",
    "yields": "list(itertools.islice({}, 50))",
    "holds": "{{name: it for name, it in vars({}).items() if name[0] != '_'}}",
}
"""How a test looks at the result of a call, by the first word of the output."""
_MASKS = {
    "<TMP>": rf"re.sub(r'/[^\s\x22\x27]*/{TEST_NAME}\w*', '<TMP>', {{}})",
    "<HOME>": "{}.replace(os.environ['HOME'], '<HOME>')",
    " at 0x…": "re.sub(' at 0x[0-9a-fA-F]+', ' at 0x…', {})",
}
"""What an output has in place of text that differs from run to run."""
_SCAFFOLDING = re.compile(r"^(from \S+ )?import |PYTEST_CURRENT_TEST|^pytest\.skip\(")
OUTPUT = r"(?s)^((returns|yields|holds) .+|raises \w+|runs)$"


class Probe(Record):
    """A test that stops short of its assertion."""

    file: str = Field(pattern=r"^([^/\x00]+/)*[^/\x00]+\.py$")
    line: int = Field(ge=0)
    """The test goes after this line. With 0, it is a new file."""
    setup: str = Field(pattern=rf"def {TEST_NAME}\(", max_length=100_000)
    """Its decorators, its `def`, and the statements before the call."""
    margin: str = Field(pattern=r"^[ \t]+$")
    """The indentation of the call."""
    call: str = Field(max_length=100_000)
    """An expression; or a statement, which only runs or raises."""

    def __str__(self) -> str:
        """The statements and the call, in one line."""
        body = self.setup.partition(f"def {TEST_NAME}(")[2].splitlines()[1:]
        lines = [it.strip() for it in [*body, *self.call.splitlines()]]
        told = [it for it in lines if it and not _SCAFFOLDING.search(it)]
        return "".join(it + (" " if it.endswith(":") else "; ") for it in told).removesuffix("; ")

    def test(self, output: str, unlike: Sequence[str] = (), *, negated: bool = False) -> str:
        """The test that the call gives this output, and so none of those that it is `unlike`."""
        return self.ending_in(_assertion(self.call, output, unlike, negated))

    def ending_in(self, code: str) -> str:
        modules = re.findall(
            r"\b(?:itertools(?=\.islice)|os(?=\.environ)|re(?=\.sub)|pytest)", code
        )
        imports = "".join(f"import {name}\n" for name in sorted(set(modules)))
        return self.setup + indent(f"{imports}{code}\n", self.margin)

    def either(self, outputs: Sequence[str]) -> str:
        """A test with an assertion for each output, of which the user keeps the right one."""
        lines = ["# Keep the part that is right."]
        for number, output in enumerate(outputs, 1):
            lines += [f"# Patch {number}:", _assertion(self.call, output, outputs, False)]
        return self.ending_in("\n".join(lines))


def _assertion(call: str, output: str, others: Sequence[str], negated: bool) -> str:
    verb, _, value = output.partition(" ")
    if verb == "runs" or (verb == "raises" and negated):
        return call
    if verb == "raises":
        block = indent(call, "    ")
        if hasattr(builtins, value):
            return f"with pytest.raises({value}):\n{block}"
        check = f"assert caught.typename == {value!r}"
        return f"with pytest.raises(Exception) as caught:\n{block}\n{check}"
    seen, sign = _VIEWS[verb].format(call), "!=" if negated else "=="
    values = [it.partition(" ")[2] for it in (output, *others) if it.partition(" ")[0] in _VIEWS]
    if all(map(_is_literal, values)):
        return f"assert {seen if _is_primary(seen) else f'({seen})'} {sign} {value}"
    seen = f"repr({seen})"
    for mask in (code for mark, code in _MASKS.items() if mark in value):
        seen = mask.format(seen)
    return f"assert {seen} {sign} {value!r}"


def _is_literal(text: str) -> bool:
    try:
        ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return False
    return not any(mark in text for mark in _MASKS)


def _is_primary(code: str) -> bool:
    """Whether it can stand before `==` without brackets."""
    loose = ast.Compare | ast.BoolOp | ast.UnaryOp | ast.IfExp | ast.Lambda | ast.NamedExpr
    return not any(isinstance(getattr(it, "value", None), loose) for it in ast.parse(code).body)
