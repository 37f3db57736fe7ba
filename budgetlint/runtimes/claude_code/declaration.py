"""What Claude Code offers the shared commands."""

from budgetlint.core.lazy import Lazy
from budgetlint.core.runtime import Runtime
from budgetlint.core.savings import CompactionSetting, Savings, UnusedSetting
from budgetlint.runtimes.claude_code.agents.file_types import has_agent
from budgetlint.runtimes.claude_code.file_types import FILE_TYPES
from budgetlint.runtimes.claude_code.places import SCOPES

_SAVINGS = Savings(
    files={
        "project": ".claude/settings.json",
        "local": ".claude/settings.local.json",
        "user": "~/.claude/settings.json",
    },
    output=Lazy("claude_code.suggestion:suggest"),
    spared_tools=["Read"],
    compaction=CompactionSetting(
        "autoCompactWindow",
        margin=33_000,
        outranked_by="env.CLAUDE_CODE_AUTO_COMPACT_WINDOW",
        needs={
            "autoCompactEnabled": True,
            "env.DISABLE_AUTO_COMPACT": False,
            "env.DISABLE_COMPACT": False,
        },
    ),
    cache_lifetime="promptCacheTtl",
    unused=[
        UnusedSetting(
            "skill",
            "skill",
            "skillOverrides",
            names="[^:]+",
            value_each="name-only",
            loses="The model still sees their names, but not what they are for.",
        ),
        UnusedSetting(
            "skill",
            "plugin skill",
            "enabledPlugins",
            names=".+:.+",
            by_hand="Turn these plugins off with `/plugin`, unless you need their hooks or agents.",
        ),
        UnusedSetting(
            "server",
            "MCP server",
            "mcpServers",
            by_hand="Turn these servers off with `/mcp`.",
        ),
        # Denying another tool, such as Skill or ToolSearch, can make the start larger.
        UnusedSetting(
            "tool",
            "built-in tool",
            "permissions.deny",
            names="Workflow|ScheduleWakeup|ReportFindings|ListAgents",
        ),
    ],
)

RUNTIME = Runtime(
    "Claude Code",
    FILE_TYPES,
    scopes=SCOPES,
    handshake=Lazy("claude_code.handshake:handshake_of"),
    transcripts=Lazy("claude_code.transcripts:TRANSCRIPT"),
    contract=Lazy("claude_code.agents.budget:contract_of"),
    savings=_SAVINGS,
    markers=[".claude", "CLAUDE.md", ".claude-plugin"],
    shell_variable="CLAUDECODE",
    has_agent=has_agent,
)
