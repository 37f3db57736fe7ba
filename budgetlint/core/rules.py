"""The rules that every runtime shares. A runtime's own stand beside their checks."""

from budgetlint.core.findings import Rule


def _config(text: str) -> dict[str, str]:
    return {".abbyfile/tester/config.yaml": text}


SYNTAX_ERROR = Rule(
    "syntax-error",
    "error",
    "The file cannot be parsed",
    "The runtime refuses the file, or runs without any of its settings. The usual cause is "
    "unquoted text that contains a colon and a space.",
    bad=_config("model: Default: opus, else sonnet\n"),
    good=_config('model: "Default: opus, else sonnet"\n'),
)
DUPLICATE_KEY = Rule(
    "duplicate-key",
    "error",
    "A key appears twice in one mapping",
    "Abbyfile refuses the whole file. JSON and Python keep the last value and give no warning.",
    bad=_config("context_budget:\n  head_lines: 50\n  head_lines: 80\n"),
    good=_config("context_budget:\n  head_lines: 80\n"),
)
NOT_UTF8 = Rule(
    "not-utf8",
    "error",
    "The file is not UTF-8 text",
    "A file saved as UTF-16 or in a Windows code page is refused or garbled. In the example, "
    "`\\xe9` is one byte: an accented letter in Latin-1.",
    bad=_config("# r\udce9glages\nmodel: opus\n"),
    good=_config("# réglages\nmodel: opus\n"),
)
INPUT_TOO_LARGE = Rule(
    "input-too-large",
    "error",
    "The file is too large, or is nested too deeply",
    "A file is not checked if it has more than 8 MiB, 64 levels of nesting, or 100,000 values "
    "once aliases are expanded. No real budget comes near these limits.",
    bad=_config("model: " + "[" * 66 + "]" * 66 + "\n"),
    good=_config("model: opus\n"),
)
UNKNOWN_KEY = Rule(
    "unknown-key",
    "error",
    "A key that the runtime does not know",
    "The runtime ignores the key without a warning, and the default applies. Inside a budget, "
    "every unknown key is reported. Outside it, other tools may have keys of their own, so only a "
    "key that looks like a misspelling is reported.",
    bad=_config("context_budget:\n  max_ouput_lines: 500\n"),
    good=_config("context_budget:\n  max_output_lines: 500\n"),
)
MISPLACED_KEY = Rule(
    "misplaced-key",
    "error",
    "A known key is in a place where the runtime does not read it",
    "A key in the wrong block, at the wrong depth or in the wrong file does nothing.",
    bad=_config("context_budget:\nhead_lines: 50\n"),
    good=_config("context_budget:\n  head_lines: 50\n"),
)
MISSING_KEY = Rule(
    "missing-key",
    "error",
    "A required key is missing",
    "The runtime refuses the file.",
    bad={"agent.md": "---\nabbyfile:\n  tools: [Read]\n---\n"},
    good={"agent.md": "---\nname: tester\nabbyfile:\n  tools: [Read]\n---\n"},
)
INVALID_TYPE = Rule(
    "invalid-type",
    "error",
    "A value of the wrong type",
    "The runtime refuses the file. One such value in config.yaml makes Abbyfile ignore every "
    "override, and keep running. Write sizes as plain numbers of bytes. The fix converts 1 KB to "
    "1024 bytes.",
    bad=_config("context_budget:\n  max_output_bytes: 64KB\n"),
    good=_config("context_budget:\n  max_output_bytes: 65536\n"),
)
INVALID_VALUE = Rule(
    "invalid-value",
    "error",
    "A value outside its range or choices",
    "The runtime refuses it, skips it, or takes it to mean something else.",
    bad=_config("memory_limits:\n  ttl: 3d\n"),
    good=_config("memory_limits:\n  ttl: 72h\n"),
)
NO_EFFECT = Rule(
    "no-effect",
    "warning",
    "A valid setting that nothing uses",
    "It looks like a limit, but it has no effect, because of another setting or because of where "
    "it is written.",
    bad=_config("context_budget:\n  summary_lines: 10\n"),
    good=_config("context_budget:\n  tail_lines: 10\n"),
)
CLAMPED_VALUE = Rule(
    "clamped-value",
    "warning",
    "A value that the runtime raises or lowers",
    "The runtime gives no warning, and uses the nearest value in its allowed range instead.",
    bad={".claude/settings.json": '{"bashOutputMaxChars": 500000}\n'},
    good={".claude/settings.json": '{"bashOutputMaxChars": 128000}\n'},
)
_SKILL = ".claude/skills/deploy/SKILL.md"
_SHORT_LISTING = {".claude/settings.json": '{"skillListingMaxDescChars": 20}\n'}
TEXT_CUT = Rule(
    "text-cut",
    "warning",
    "A text that the runtime cuts before the model sees it",
    "Instructions, memory and descriptions load at the start of a session, each up to a limit. "
    "The model never sees the text after that limit.",
    bad=_SHORT_LISTING | {_SKILL: "---\ndescription: Ships a release. Use it on Mondays.\n---\n"},
    good=_SHORT_LISTING | {_SKILL: "---\ndescription: Ships a release.\n---\n"},
)
LARGE_START = Rule(
    "large-start",
    "warning",
    "So much text at the start that the runtime itself warns",
    "Instructions and the descriptions of sub-agents go into every request. Claude Code warns "
    "above 40,000 characters in one file or 120,000 in all, and above 15,000 tokens of "
    "descriptions. If the settings name a model with a 1M window, the limit is 150,000 "
    "characters. The bad example has 2,000 lines.",
    bad={"CLAUDE.md": "Keep functions short.\n" * 2000},
    good={"CLAUDE.md": "Keep functions short.\n"},
)
_POLICY = {"budgetlint.toml": "[policy]\nmax-output-bytes = 65536\n"}
_AGENT = "---\nname: tester\nabbyfile:\n  tools: [Read]\n{}---\n"
OVER_POLICY = Rule(
    "over-policy",
    "error",
    "A budget breaks the team's policy",
    "A ceiling in the policy is the most that the model may get. Default values are checked too, "
    "and a limit that is switched off is over every ceiling. In an Abbyfile agent, head, tail and "
    "marker count together. A suppression comment allows one violation. If a line has several, "
    "name the one to allow, as in `ignore[over-policy:max-output-bytes]`.",
    bad=_POLICY | {"tester.md": _AGENT.format("")},
    good=_POLICY | {"tester.md": _AGENT.format("  context_budget: {max_output_bytes: 32768}\n")},
)
ZERO_NOT_OFF = Rule(
    "zero-not-off",
    "warning",
    "A 0 that does not switch the limit off",
    "It looks as if it means no limit, but the runtime takes it as the smallest possible limit.",
    bad={".codex/config.toml": "tool_output_token_limit = 0\n"},
    good={".codex/config.toml": "tool_output_token_limit = 10000\n"},
)
UNUSED_SUPPRESSION = Rule(
    "unused-suppression",
    "warning",
    "A suppression comment that hides nothing",
    "The comment is out of date or misspelt. It could hide a real problem that appears on its "
    "line later.",
    bad=_config("model: opus  # budgetlint: ignore[unknown-key]\n"),
    good=_config("model: opus\n"),
)

UNREADABLE = frozenset(rule.name for rule in (SYNTAX_ERROR, NOT_UTF8, INPUT_TOO_LARGE))
UNDECODABLE = UNREADABLE | {DUPLICATE_KEY.name, INVALID_TYPE.name}
