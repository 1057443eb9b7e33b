"""A result as diffs and tables. Findings come first."""

from collections.abc import Iterator
from typing import Any

from reason_tree.contract import Picture, Result, Table, Text, TreeNode

MAX_ROWS = 20
_LESSER = {
    "unrun_lines": "No test runs",
    "unneeded_parts": "No test needs",
    "surviving_mutants": "Tests pass with",
}


def picture(result: Result, node: TreeNode | None) -> list[Picture]:
    if node is not None:
        return list(_node(node.state)) if node.state and node.state["diff"] else []
    pictures = [it for each in result.details.get("findings", ()) for it in _finding(each)]
    if refuting := result.details.get("refuted_by"):
        pictures.append(Table(["Test", "With the patch"], list(refuting.items())[:MAX_ROWS]))
    if result.answer and result.answer["diff"]:
        title = "The patch" if pictures else ""
        pictures.append(Text(result.answer["diff"], title, "diff", file="fix.patch"))
    if rivals := (result.certificate or {}).get("disagreement"):
        for number, (diff, output) in enumerate(
            zip(rivals["patches"], rivals["outputs"], strict=True), 1
        ):
            pictures.append(Text(diff, f"Patch {number}: {output}", "diff", file=f"{number}.patch"))
        pictures.append(_test(result.details["test_to_add"], rivals["input"]))
    if result.outcome == "solved" and result.details.get("fixed"):
        targets = [[test, "fails", "passes"] for test in result.details["fixed"][:MAX_ROWS]]
        pictures.append(Table(["Target", "Before", "After"], targets))
    if ranked := result.details.get("patches"):
        rows = [[it["patch"], f"{it['note']}: {it.get('error', '')}".strip(": ")] for it in ranked]
        pictures.append(Table(["Patch file", "Screening"], rows))
    if result.outcome != "refuted":
        pictures += (it for it in _lesser_evidence(result.details.get("rivals", {})) if it.rows)
    return pictures


def _node(state: dict[str, Any]) -> Iterator[Picture]:
    yield Text(state["diff"], kind="diff", file="candidate.patch")
    if state["tests"]:
        yield Table(["Test", "Before", "After"], state["tests"], "Screening")
    if state.get("error"):
        yield Text(state["error"], "The error", "code")


def _finding(found: dict[str, Any]) -> Iterator[Picture]:
    if found["calls"]:
        other = "The rival" if found["kind"] in ("hidden error", "hollow tests") else "Old source"
        yield Table(["Call", other, "With the patch"], found["calls"], f"Finding: {found['kind']}")
        yield _test(found["test_to_add"], found)
    if found["rival"]:
        title = "The rival: every test still passes with this on top of the patch"
        yield Text(found["rival"], title, "diff", file="rival.patch")


def _test(text: str, place: dict[str, Any]) -> Text:
    where = f", after line {place['line']}" if place.get("line") else ""
    title = f"The test to add, in {place['file']}{where}" if "line" in place else "The test to add"
    return Text(text, title, "code", file="test_left_open.py")


def _lesser_evidence(seen: dict[str, Any]) -> Iterator[Table]:
    """As the search reports it. The verifier has checked none of it."""
    rows = [[label, each] for key, label in _LESSER.items() for each in seen.get(key, ())]
    yield Table(["Hint", "Where"], rows, "Lesser evidence, which changes no label")
    calls = [[it["call"], it["before"], it["after"]] for it in seen.get("changed_calls", ())]
    yield Table(
        ["Call", "Old source", "With the patch"], calls, "Some calls that the patch changes"
    )
    groups = [[str(number), "; ".join(it)] for number, it in enumerate(seen.get("groups", ()), 1)]
    several = seen.get("patches", 0) > 1
    yield Table(["Group", "Patches"], groups * several, "Passing patches, grouped by behaviour")
    aside = list(seen.get("set_aside", {}).items()) * several
    yield Table(["Patch", "Finding"], aside, "Passing patches that were set aside")
