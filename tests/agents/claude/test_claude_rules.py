"""Claude Code does what our findings say that it will."""

import pytest

from tests.agents.claude.claims import CLAIMS, IDS, example, printing


@pytest.mark.parametrize("claim", CLAIMS, ids=IDS)
def test_the_claim_holds(claude, claim):
    claude.write({f"project/{name}": text for name, text in claim.files.items()})
    assert claim.see(claude) == claim.expected, claim.files


def test_the_hook_keeps_the_end_that_a_low_limit_would_lose(claude):
    files = example("failure-loses-end", None, None).files
    claude.write({f"project/{name}": text for name, text in files.items()})
    claude.shell("budget hook install")
    (failure,) = claude.converse([[printing(9000, 1)]]).outputs
    assert "END" in failure
