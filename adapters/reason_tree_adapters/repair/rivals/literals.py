"""Write literals in the place of the names that hold them, so that they can be varied."""

import ast
from typing import Any


def is_literal(node: ast.AST) -> bool:
    try:
        ast.literal_eval(node)
    except (ValueError, TypeError, SyntaxError, MemoryError):
        return False
    return True


def inlined(block: list[ast.stmt]) -> list[ast.stmt]:
    """Put a literal where its name is used once. One that is only compared with is dropped."""
    for statement in list(block):
        match statement:
            case ast.Assign([ast.Name(name)], value) if is_literal(value):
                if _can_inline(name, value, [it for each in block for it in ast.walk(each)]):
                    rest = (_Inline(name, value).visit(it) for it in block if it is not statement)
                    block = [it for it in rest if it]
    return block


def _can_inline(name: str, value: ast.expr, nodes: list[ast.AST]) -> bool:
    uses = [it for it in nodes if isinstance(it, ast.Name) and it.id == name]
    texts = (it for it in nodes if isinstance(it, ast.JoinedStr))
    if any(it in uses for text in texts for it in ast.walk(text)):
        return False  # Before Python 3.12, not every literal can stand in an f-string.
    looked_at = [it.value for it in nodes if isinstance(it, ast.Expr) and it.value in uses]
    reads = [it for it in uses[1:] if it not in looked_at]
    if reads[1:] or not all(isinstance(it.ctx, ast.Load) for it in uses[1:]):
        return False
    # A call may change a list that the test then looks at, unless it only gets the items.
    spread = {it.value for it in nodes if isinstance(it, ast.Starred | ast.keyword)}
    return isinstance(value, ast.Constant | ast.UnaryOp) or not looked_at or set(reads) <= spread


class _Inline(ast.NodeTransformer):
    def __init__(self, name: str, value: ast.expr) -> None:
        self.name, self.value = name, value

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self.value if node.id == self.name else node

    def visit_Expr(self, node: ast.Expr) -> Any:
        return None if getattr(node.value, "id", "") == self.name else self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.Call:
        """Spread `*[...]` and `**{...}`, so that each argument is known by its place or name."""
        self.generic_visit(node)
        spread = (
            getattr(it.value, "elts", [it]) if isinstance(it, ast.Starred) else [it]
            for it in node.args
        )
        node.args = [it for each in spread for it in each]
        for it in [it for it in node.keywords if not it.arg and it.value is self.value]:
            if isinstance(it.value, ast.Dict):
                node.keywords.remove(it)
                names = map(str, ast.literal_eval(it.value))
                node.keywords += map(ast.keyword, names, it.value.values)
        return node

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        if getattr(node, "body", None) == []:
            node.body = [ast.Pass()]  # type: ignore[attr-defined]
        return node
