import anyio
import pytest

from reason_tree.contract import Status
from reason_tree.run.controller import Controller
from reason_tree_adapters.repair import domain
from repair.projects import FIXED, TESTS, diff

pytestmark = pytest.mark.slow


def test_a_model_sees_the_failure_and_what_was_tried_and_is_understood(project, python):
    forms = [
        "calc.py:2: return a + b",
        "2:     return a + b",
        "return a + b",
        f"```python\n{FIXED}```",
        diff(project, {"calc.py": FIXED}),
    ]
    cheat = diff(project, {"test_calc.py": TESTS.replace("== 5", "== -1")})

    async def converse():
        options = domain.options(python=python)
        async with Controller(domain, domain.read(str(project), options), options).adapter() as it:

            async def suggest(text):
                return it.check(await it.transition(it.root, it.parse(it.root, text)))

            assert "assert -1 == 5" in it.prompt(it.root)
            assert "2:     return a - b" in it.prompt(it.root)
            assert (await suggest("calc.py:2: return 5")).status is Status.FAIL
            assert "return 5: breaks test_zero" in it.prompt(it.root)
            assert "never changes tests" in (await suggest(cheat)).note
            for nonsense in ("I am not sure.", "calc.py:99: pass", "return a - b", ""):
                assert it.parse(it.root, nonsense) is None
            for form in forms:
                after = await it.transition(it.root, it.parse(it.root, form))
                assert after.changes["calc.py"].new.decode() == FIXED
            assert (await suggest(forms[0])).status is Status.PASS

    anyio.run(converse)
