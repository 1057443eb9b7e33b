"""A thought, what the check printed, and the spread of the ratings."""

from reason_tree.contract import Picture, Result, Table, Text, TreeNode


def picture(result: Result, node: TreeNode | None) -> list[Picture]:
    if node:
        return [Text(node.state, "The model's thought")] if node.state else []
    pictures: list[Picture] = []
    if output := result.details.get("check_output"):
        pictures.append(Text(output, "The check printed", "code"))
    if scores := result.details.get("scores"):
        row = [f"{value:g}" for value in scores.values()]
        pictures.append(Table(list(scores), [row], "The model's ratings, from 0 to 1"))
    return pictures
