"""An eager prompt that is longer than Claude Code reads of a server's instructions."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from budgetlint.core.findings import Finding, Rule
from budgetlint.core.output.tokens import utf16_length
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.abbyfile.rules.checked_budget import CheckedBudget, example

_DEFAULT_CHARS = 4096
_VARIABLE = "CLAUDE_CODE_MAX_MCP_DESCRIPTION_LENGTH"
_LONG_PROMPT = "Run the tests. " * 280

EAGER_PROMPT_TOO_LONG = Rule(
    "eager-prompt-too-long",
    "warning",
    "An eager prompt is longer than Claude Code reads",
    "Claude Code cuts a server's instructions at 4,096 characters (2,048 before 2.1.296), unless "
    f"`{_VARIABLE}` in the project's settings gives another length. In eager mode there is no "
    "`get_instructions` tool, so the model never sees the rest.",
    bad=example("context_budget:\n  eager_instructions: true\n", prompt=_LONG_PROMPT),
    good=example("context_budget:\n  eager_instructions: false\n", prompt=_LONG_PROMPT),
)


def check_eager_prompt(subject: CheckedBudget, workspace: Workspace) -> Iterator[Finding]:
    eager = subject.scopes[0]("eager_instructions")
    if not (eager.value and eager.span and subject.agent):
        return
    length = utf16_length(subject.agent.prompt)
    most = workspace.above(subject.agent.source.path, _length_set_in) or _DEFAULT_CHARS
    if length > most:
        yield EAGER_PROMPT_TOO_LONG.at(
            eager.span,
            f"the prompt has {length:,} characters, and Claude Code cuts eager instructions at "
            f"{most:,}, so the model never sees the rest",
            f"Shorten the prompt, set `eager_instructions: false`, or raise `{_VARIABLE}`",
        )


def _length_set_in(workspace: Workspace, folder: Path) -> int | None:
    """The length that a folder's Claude Code settings allow.

    Their faults are reported elsewhere.
    """
    for name in ("settings.local.json", "settings.json"):
        with suppress(OSError, ValueError, RecursionError, LookupError, TypeError):
            text = workspace.read(folder / ".claude" / name).text_without_bom
            written = json.loads(text)["env"][_VARIABLE]
            return int(written) if isinstance(written, str) and written.isdecimal() else 0
    return None
