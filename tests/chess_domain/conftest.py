import pytest

from reason_tree_adapters.chess import Options, domain


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        found = domain.read(str(path), Options(**options))
        return [found] if hasattr(found, "fen") else list(found)

    return read
