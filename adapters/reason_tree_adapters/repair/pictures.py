"""A result as diffs and tables."""

from reason_tree.contract import Picture, Result, Table, Text, TreeNode

MAX_ROWS = 20


def picture(result: Result, node: TreeNode | None) -> list[Picture]:
    if node is not None:
        if not (node.state and node.state["diff"]):
            return []
        screened = Table(["Test", "Before", "After"], node.state["tests"], "Screening")
        return [Text(node.state["diff"], kind="diff"), *([screened] if screened.rows else [])]
    pictures: list[Picture] = []
    if result.answer and result.answer["diff"]:
        pictures.append(Text(result.answer["diff"], kind="diff"))
    if rivals := (result.certificate or {}).get("disagreement"):
        for at, diff in enumerate(rivals["patches"]):
            pictures.append(Text(diff, f"Patch {at + 1}: {rivals['outputs'][at]}", "diff"))
        pictures.append(Text(result.details["test_to_add"], "The test to add", "code"))
    if refuting := result.details.get("refuted_by"):
        pictures.append(Table(["Test", "With the patch"], list(refuting.items())[:MAX_ROWS]))
    if result.outcome == "solved" and result.details.get("fixed"):
        targets = [[test, "fails", "passes"] for test in result.details["fixed"][:MAX_ROWS]]
        pictures.append(Table(["Target", "Before", "After"], targets))
    if ranked := result.details.get("patches"):
        rows = [[each["patch"], each["note"]] for each in ranked]
        pictures.append(Table(["Patch file", "Screening"], rows))
    return pictures
