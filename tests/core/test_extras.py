"""The optional extras: their protocols, and the near misses that `conform` points out."""

import pytest

from reason_tree import check_adapter, solve
from reason_tree.conformance import examine
from reason_tree.contract import (
    Candidate,
    Domain,
    GameExtras,
    GeneralExtras,
    ProposalExtras,
    SlowStepExtras,
)
from toys import Counting, Nim, count_up

PROTOCOLS = GeneralExtras, GameExtras, SlowStepExtras, ProposalExtras


@pytest.mark.parametrize(("adapter", "problem"), [(Counting, 37), (Nim, 10)])
def test_subclassing_the_protocols_changes_nothing(adapter, problem):
    typed = type(adapter.__name__, (adapter, *PROTOCOLS), {})
    plain, declared = (solve(each(), problem, verifier="replay") for each in (adapter, typed))
    assert (declared.outcome, declared.certificate) == ("solved", plain.certificate)
    assert (declared.search.nodes, declared.tree) == (plain.search.nodes, plain.tree)


def method(self, state):
    return None


def misses(**members):
    bare = {name: value for name, value in vars(Counting).items() if name in FIVE}
    return examine(type("Adapter", (), bare | members), [4], count_up).near_misses


FIVE = "state", "actions", "transition", "check", "stop"


@pytest.mark.parametrize(
    ("name", "member", "meant"),
    [
        ("our_trun", method, "our_turn"),
        ("ourTurn", method, "our_turn"),
        ("is_our_turn", method, "our_turn"),
        ("kye", method, "key"),
        ("keys", method, "key"),
        ("get_key", method, "key"),
        ("snapshots", method, "snapshot"),
        ("exhaustiv", True, "exhaustive"),
        ("HORIZON", 3, "horizon"),
    ],
)
def test_a_misspelt_extra_is_pointed_out(name, member, meant):
    said = f"`{name}` is no extra, so the search ignores it. Did you mean `{meant}`?"
    assert misses(**{name: member}) == [said]


@pytest.mark.parametrize(
    ("members", "said"),
    [
        ({"exhaustive": method}, "`exhaustive` is a function, but must be a value, such as False."),
        ({"describe": method}, "`describe` must be a function `describe(state, action)`."),
        ({"prompt": method}, "`prompt` does nothing without `parse`."),
        ({"tactics": method}, "`tactics` does nothing without `our_turn`."),
    ],
)
def test_an_extra_of_the_wrong_shape_is_pointed_out(members, said):
    assert misses(**members) == [said]


def test_an_adapters_own_names_are_left_alone():
    assert misses(keys={}, goal=3, neighbours=method, _kye=method, step=method, path=method) == []


def test_a_near_miss_warns_and_is_no_breach():
    with pytest.warns(UserWarning, match="Did you mean `snapshot`"):
        check_adapter(type("Odd", (Counting,), {"snapshop": method}), [4], verifier=count_up)


@pytest.mark.parametrize(("kind", "fits"), [(Counting, True), (Nim, False)])
def test_a_finding_gives_its_adapter_only_as_what_it_is(kind, fits):
    def conclude(run, finding):
        return Candidate(finding.adapter_as(kind).exhaustive)

    domain = Domain(name="d", problem=int, adapter=lambda run: Counting(), conclude=conclude)
    if fits:
        assert solve(domain, 2).answer is True
    else:
        with pytest.raises(TypeError, match="is a Counting, not Nim"):
            solve(domain, 2)
