"""Codex's declaration: its types of file, and what it offers the shared commands."""

import re

from budgetlint.core.file_type import FileType, one_document
from budgetlint.core.instructions import INSTRUCTIONS_TYPE, SHARED_MARKERS, SKILL_TYPE, near_marker
from budgetlint.core.lazy import Lazy
from budgetlint.core.runtime import Flag, Runtime
from budgetlint.core.savings import CompactionSetting, OutputSetting, Savings
from budgetlint.core.syntax.source import Source
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.codex import places

_LIMIT_NAMES = r"tool_output_token_limit|project_doc_|model_context_window|model_auto_compact_"
_is_near_codex_folder = near_marker([places.FOLDER])
_is_near_other_reader = near_marker([".opencode", "opencode.json", "opencode.jsonc"])


def _is_config(source: Source, workspace: Workspace, named: bool) -> bool:
    path = source.path
    if places.is_role_file(path):
        return places.is_own_folder(path.parent.parent, workspace) and _has_limit(source)
    if not path.name.endswith(places.CONFIG):
        return False
    return places.is_own_folder(path.parent, workspace) or (named and _has_limit(source))


def _has_limit(source: Source) -> bool:
    return bool(re.search(_LIMIT_NAMES, source.text))


def _is_project_instructions(source: Source, workspace: Workspace, named: bool) -> bool:
    is_users = places.is_own_folder(source.path.parent, workspace)
    if is_users or _is_near_codex_folder(source, workspace, named):
        return not is_users
    # Without a `.codex` folder, only the file that every session would load is checked.
    is_at_root = workspace.repository_of(source.path.parent) in (None, source.path.parent)
    return is_at_root and not _is_near_other_reader(source, workspace, named)


CONFIG = FileType(
    "codex-config",
    patterns=("*.toml",),
    confirm=_is_config,
    documents=one_document("codex.config_file:CodexFile"),
    check=Lazy("codex.checks:check_config"),
    budget=Lazy("codex.checks:budget_of_config"),
    cross_file_rules=frozenset({"clamped-value", "no-effect", "missing-key"}),
)
INSTRUCTIONS = INSTRUCTIONS_TYPE._replace(
    patterns=places.INSTRUCTIONS,
    confirm=_is_project_instructions,
    check=Lazy("codex.checks:check_instructions"),
    budget=Lazy("codex.budget:SPEC.of_instructions"),
)
SKILL = SKILL_TYPE._replace(below=(".codex/skills", ".agents/skills"))

_SAVINGS = Savings(
    # The user's file comes first, since a project's file needs trust.
    files={
        "user": "~/.codex/config.toml",
        "profile": "the profile's .toml file",
        "project": "the project's .codex/config.toml",
    },
    output=OutputSetting(
        "tool_output_token_limit",
        bytes_each=4,
        remark="Codex keeps both ends of an output and does not save the rest.",
    ),
    compaction=CompactionSetting("model_auto_compact_token_limit"),
)

RUNTIME = Runtime(
    "Codex",
    [CONFIG, INSTRUCTIONS, SKILL],
    scopes=["project", "user", "profile"],
    flags=[Flag("profile", "the profile that Codex is started with", "NAME")],
    handshake=Lazy("codex.handshake:handshake_of"),
    transcripts=Lazy("codex.transcripts:TRANSCRIPT"),
    savings=_SAVINGS,
    markers=[".codex"],
    shared_markers=SHARED_MARKERS,
    shell_variable="CODEX_THREAD_ID",
)
