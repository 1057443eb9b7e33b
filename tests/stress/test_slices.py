"""A seeded slice of what the stress tools do, for every domain."""

import pytest

from stress import suppliers
from stress.fuzz import seeded, targets
from stress.mutate import AREAS, Area
from stress.spoil import spoil

SPOILED, FUZZED = suppliers("results"), targets()


@pytest.mark.slow
@pytest.mark.parametrize("name", SPOILED)
def test_no_spoiled_result_is_accepted_with_a_false_claim(name, tmp_path):
    tally = spoil(SPOILED[name], getattr(SPOILED[name], "SLICE", 120), tmp_path)
    assert [finding for finding, _ in tally.findings] == []
    assert tally.counts["rejected"]
    assert tally.counts["judged"] or tally.originals.keys() == {"unverified"}


@pytest.mark.slow
@pytest.mark.parametrize("name", FUZZED)
def test_a_parser_gives_a_value_or_a_clean_refusal(name, tmp_path):
    trial = seeded(FUZZED[name], 200, tmp_path, seconds=1)
    assert trial.findings == {}
    assert trial.counts["read"]


@pytest.mark.parametrize("path", sorted(AREAS.glob("*.toml")), ids=lambda path: path.stem)
def test_each_excused_mutant_has_a_reason(path):
    """Whether the mutant still exists is for `stress.mutate` to say, so that a rename is free."""
    assert all(Area.read(path).reasons.values())
