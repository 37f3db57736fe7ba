"""OpenCode's declaration: its types of file, and what it offers the shared commands."""

from budgetlint.core.file_type import OPENING_DASHES, EditorHelp, FileType, one_document
from budgetlint.core.instructions import INSTRUCTIONS_TYPE, SHARED_MARKERS, SKILL_TYPE, near_marker
from budgetlint.core.lazy import Lazy
from budgetlint.core.runtime import Runtime
from budgetlint.core.savings import CompactionSetting, OutputSetting, Savings, UnusedSetting
from budgetlint.runtimes.opencode import places

CONFIG = FileType(
    "opencode-config",
    patterns=(*places.FILE_NAMES, f".config/opencode/{places.OLD_USER_FILE_NAME}"),
    documents=one_document("opencode.settings_file:SettingsFile"),
    check=Lazy("opencode.checks:check_config"),
    budget=Lazy("opencode.budget:SPEC.of_file"),
    cross_file_rules=frozenset({"no-effect", "endless-compaction", "never-compacts"}),
)
AGENT = FileType(
    "opencode-agent",
    patterns=("*.md",),
    below=(
        ".opencode/agent",
        ".opencode/agents",
        ".config/opencode/agent",
        ".config/opencode/agents",
    ),
    starts_with=OPENING_DASHES,
    confirm=lambda source, workspace, named: source.path.suffix == ".md",
    documents=one_document("opencode.agent_file:AgentFile"),
    check=Lazy("opencode.checks:check_agent"),
    budget=Lazy("opencode.checks:budget_of_agent"),
    editor=EditorHelp(has_frontmatter=True),
)
PLUGIN = FileType(
    "opencode-plugin",
    patterns=(f".opencode/plugins/{places.PLUGIN_NAME}",),
    contains_any=(b"budget hook install",),
    check=Lazy("opencode.checks:check_plugin"),
    comments=False,
)
INSTRUCTIONS = INSTRUCTIONS_TYPE._replace(
    patterns=("AGENTS.md", "CLAUDE.md", "CONTEXT.md"),
    confirm=near_marker(places.MARKERS),
    budget=Lazy("opencode.budget:SPEC.of_instructions"),
)
SKILL = SKILL_TYPE._replace(below=(".opencode/skill", ".opencode/skills"))

_SAVINGS = Savings(
    files={"project": "opencode.json", "user": "~/.config/opencode/opencode.json"},
    output=OutputSetting("tool_output.max_bytes", tools="(?!(?:read|grep|glob)$).*"),
    compaction=CompactionSetting(
        "provider.{provider}.models.{model}.limit.input",
        margin=20_000,
        needs={"compaction.auto": True},
        by_hand=(
            "In opencode.json, set `{field}` to {value}. That `limit` must also hold the model's "
            "own `context` and `output`, or OpenCode does not start."
        ),
    ),
    unused=[UnusedSetting("skill", "skill", "permission.skill", value_each="deny")],
)

RUNTIME = Runtime(
    "OpenCode",
    [CONFIG, AGENT, PLUGIN, INSTRUCTIONS, SKILL],
    scopes=["user", "project"],
    handshake=Lazy("opencode.handshake:handshake_of"),
    transcripts=Lazy("opencode.transcripts:TRANSCRIPT"),
    savings=_SAVINGS,
    markers=places.MARKERS,
    shared_markers=SHARED_MARKERS,
    shell_variable="OPENCODE",
)
