"""What the real Claude Code did in `make test-agents`, checked without it."""

import json

from tests.runtimes.claude_code import answers
from tests.support import each_case, write


@each_case("claude-shape")
def test_results(project, case):
    write(project, {".claude/settings.json": json.dumps(case["settings"])})
    assert [answers.result(call) for call in case["calls"]] == [c["result"] for c in case["calls"]]
