"""The rules that only Claude Code has. The checks in `settings` report them."""

from budgetlint.core.findings import Rule
from budgetlint.core.hooks.rules import example_settings

UNKNOWN_PLACEHOLDER = Rule(
    "unknown-placeholder",
    "warning",
    "A truncation message has a placeholder that is not filled",
    "The model reads it as written, braces and all. Bash, Read and MCP tools fill `{bytes}` and "
    "`{lines}`; Grep and Glob fill `{total}` and `{shown}`.",
    bad=example_settings("grep", maxResults=50, truncationMessage="{count} in all"),
    good=example_settings("grep", maxResults=50, truncationMessage="{total} in all"),
)
MOOT_LIMIT = Rule(
    "moot-limit",
    "warning",
    "One of Claude Code's own limits applies before this one",
    "Glob returns at most 500 paths. Bash output over 30,000 bytes (`bashOutputMaxChars`) "
    "and an MCP result over 50,000 are saved to a file, and the model gets a 2 KB preview. An MCP "
    "server can raise that for its own tools: the hook takes a `maxBytes` of 50,000 or more to "
    "mean that it has, and applies it as written.",
    bad=example_settings("glob", maxResults=600),
    good=example_settings("glob", maxResults=50),
)
FAILURE_LOSES_END = Rule(
    "failure-loses-end",
    "warning",
    "A lowered limit makes a failing command lose its last lines",
    "Claude Code reads only the first `bashOutputMaxChars` or `BASH_MAX_OUTPUT_LENGTH` bytes of a "
    "command's output, 30,000 by default. If the command fails, the rest is neither saved nor "
    "mentioned, and errors are mostly at the end. budgetlint's hook keeps the end of a failure, "
    "so the rule reports nothing if the hook is installed.",
    bad={".claude/settings.json": '{"bashOutputMaxChars": 8000}\n'},
    good={".claude/settings.json": '{"bashOutputMaxChars": 30000}\n'},
)
COSTLY_SETTING = Rule(
    "costly-setting",
    "warning",
    "A setting that looks like a saving, and makes every request larger",
    "Without its skill `workflow-authoring`, Claude Code puts that skill's whole text into the "
    "Workflow tool. Without tool search, it sends the definitions of its rarely used tools, and of "
    "all MCP tools, in every request.",
    bad={".claude/settings.json": '{"disableBundledSkills": true}\n'},
    good={".claude/settings.json": '{"disableBundledSkills": true, "disableWorkflows": true}\n'},
)
