"""The rules on our hooks, which Claude Code, Gemini CLI and OpenCode share."""

import json

from budgetlint.core.findings import Rule

_OURS = "budget hook"


def example_settings(tool: str, *commands: str, **fields: object) -> dict[str, str]:
    """The files of a rule's example: one limit, and hooks. By default ours is the only one."""
    lines = [f'"toolOutputLimits": {json.dumps({tool: fields})}']
    if handlers := [{"type": "command", "command": each} for each in commands or [_OURS] if each]:
        lines.append(f'"hooks": {json.dumps({"PostToolUse": [{"hooks": handlers}]})}')
    return {".claude/settings.json": "{\n  " + ",\n  ".join(lines) + "\n}\n"}


def _example_in_two_layers(local_command: str) -> dict[str, str]:
    (local,) = example_settings("bash", local_command, maxBytes=8192).values()
    return example_settings("bash", maxBytes=10240) | {".claude/settings.local.json": local}


HOOK_NOT_INSTALLED = Rule(
    "hook-not-installed",
    "warning",
    "Limits are set but no hook enforces them, or the hook cannot work",
    "Claude Code itself reads neither `toolOutputLimits` nor a sub-agent's `context_budget`. A "
    "handler works only if it runs `budget hook`, has a `type`, is not `async`, and has a matcher "
    "for the tool, in the same letter case. A limit on Read also needs the handler that guards "
    "Write. A project's shared files are checked without your personal settings, because "
    "teammates and CI do not have them. In Gemini CLI and OpenCode, the rule reports a budgetlint "
    "hook that cannot work.",
    bad=example_settings("bash", "", maxBytes=10240),
    good=example_settings("bash", maxBytes=10240),
)
DUPLICATE_HOOK = Rule(
    "duplicate-hook",
    "warning",
    "The hook runs twice on each call",
    "A runtime merges only identical handlers. With `budget hook` in one file and its full path "
    "in another, it starts both.",
    bad=_example_in_two_layers("/opt/bin/budget hook"),
    good=_example_in_two_layers(""),
)
COMPETING_HOOK = Rule(
    "competing-hook",
    "warning",
    "Another hook could rewrite the same output, so budgetlint's hook does not cut it",
    "The other hook may hide secrets, and budgetlint's cut could show them again. If it only logs "
    "or checks, name it in `harmless-hooks`, under `[output]` in the options.",
    bad=example_settings("bash", _OURS, "./log.sh", maxBytes=10240),
    good=example_settings("bash", _OURS, "./log.sh", maxBytes=10240)
    | {"budgetlint.toml": '[output]\nharmless-hooks = ["./log.sh"]\n'},
)
