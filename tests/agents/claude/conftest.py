import pytest

from tests.agents.claude.driver import ClaudeSandbox


@pytest.fixture
def claude(tmp_path_factory):
    """The folder's name is short, because Claude Code puts it into the paths that it shows."""
    return ClaudeSandbox(tmp_path_factory.mktemp("c"))
