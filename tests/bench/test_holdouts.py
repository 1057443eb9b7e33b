"""The committed benchmarks. Nothing here runs one, so no test can tune on a holdout."""

from pathlib import Path

import pytest

from reason_tree.bench.manifest import Key, load
from reason_tree.bench.running import Bench
from reason_tree.run.settings import Settings
from reason_tree.trust.plugins import load_domain

pytestmark = pytest.mark.slow

REPOSITORY = Path(__file__).parents[2]


@pytest.mark.parametrize("path", sorted(REPOSITORY.glob("manifests/*.json")), ids=lambda p: p.stem)
def test_a_committed_benchmark_is_whole_and_credited(path, tmp_path):
    manifest = load(path)
    domain = load_domain(manifest.domain)
    assert manifest.source.credit
    for part, split in manifest.splits.items():
        Bench(manifest, domain, REPOSITORY, part, len(split.ids), tmp_path).confirm_data()
        split.key.confirm(REPOSITORY)
        assert [key.id for key in split.key.read(Key, REPOSITORY)] == split.ids
    for condition in manifest.conditions:
        assert condition.settings_for(domain, Settings()).max_nodes == condition.budget.nodes
