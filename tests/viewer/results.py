"""Results to draw: a real one, with parts replaced."""

from functools import cache

from reason_tree import Result, solve
from reason_tree.contract import Domain

HOSTILE = (
    '</script><!--<script>window.ran = 1</script>"\'><img src=x onerror="window.ran = 1">'
    '</title></pre>$style ${x} &amp; `b` **c** %%{init: {}}%% "] --> z[\u202e\x1b[2J'
)
AS_SHOWN = HOSTILE.replace("\u202e", "\\u202e").replace("\x1b", "\\x1b")


@cache
def solved():
    return solve("arithmetic", "3 3 8 8")


def altered(**fields):
    return Result.model_validate(solved().model_dump() | fields)


def tree(parents, **fields):
    """Nodes under a root, the first child of each surviving."""
    nodes = [{"id": 0, "parent": None, "action": "start", "fate": "survived"}]
    heir = 0
    for number, parent in enumerate(parents, 1):
        heir = number if parent == heir else heir
        fate = "survived" if heir == number else "refuted"
        nodes.append({"id": number, "parent": parent, "action": f"step {number}", "fate": fate})
    return [node | fields for node in nodes]


def drawing(picture):
    return Domain(name="drawn", problem=dict, adapter=lambda run: None, picture=picture)


def hostile():
    """Markup in every field that a stranger's file can fill with text."""
    texts = dict.fromkeys(["version", "domain", "answer_text", "claim", "root"], HOSTILE)
    return altered(
        **texts,
        problem={HOSTILE: HOSTILE},
        answer=HOSTILE,
        certificate=HOSTILE,
        verifier={"name": HOSTILE, "version": HOSTILE, "independent": False},
        reason={"code": HOSTILE, "message": HOSTILE},
        settle=[HOSTILE],
        warnings=[HOSTILE],
        details={HOSTILE: HOSTILE},
        search=solved().search.model_dump() | {"strategy": HOSTILE, "stopped_by": HOSTILE},
        tree=tree([0, 0, 1], action=HOSTILE, note=HOSTILE, state=HOSTILE),
        narration={"text": HOSTILE, "source": "model", "model": HOSTILE, "dropped": HOSTILE},
    )
