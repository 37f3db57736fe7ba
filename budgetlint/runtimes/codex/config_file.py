"""One config.toml, and what Codex does with each fault in it."""

from functools import cached_property
from typing import Any

from budgetlint.core import rules
from budgetlint.core.config.config_file import ConfigFile
from budgetlint.core.config.document import Document
from budgetlint.core.config.mixed_keys import mixed_file_findings
from budgetlint.core.config.schema import load_schema
from budgetlint.core.findings import Effect, Finding
from budgetlint.core.syntax.source import Source
from budgetlint.core.syntax.toml_syntax import TOML
from budgetlint.core.syntax.tree import Entry, KeyPath, Mapping, Scalar, Sequence
from budgetlint.core.wording import quote
from budgetlint.runtimes.codex.places import PROFILE_SUFFIX

SCHEMA = load_schema("codex_config")
OUTPUT_LIMIT = "tool_output_token_limit"
DOC_LIMIT = "project_doc_max_bytes"
FALLBACKS = "project_doc_fallback_filenames"
MARKERS = "project_root_markers"
CATALOG = "model_catalog_json"
WINDOW = "model_context_window"
COMPACTION = "model_auto_compact_token_limit"
COMPACTION_SCOPE = "model_auto_compact_token_limit_scope"
SKILLS = "skills.max_context_tokens"
THREADS = "agents.max_concurrent_threads_per_session"
SERVERS = "mcp_servers"

REFUSES = SCHEMA.effects["invalid"]
SILENT = Effect("Codex ignores it without a warning")


class CodexFile(ConfigFile):
    def __init__(self, source: Source, scope: str = "file") -> None:
        super().__init__(Document(source, TOML, SCHEMA), scope)
        self._tables: dict[KeyPath, dict[str, Entry]] = {}

    @cached_property
    def findings(self) -> list[Finding]:
        found = mixed_file_findings(self.document, self._effect_at)
        profiles = {
            entry.start: profile
            for profile in self.entries("profiles")
            for entry in self.entries("profiles", profile).values()
        }
        return [_in_old_profile(each, profiles.get(each.span.start)) for each in found]

    def entry(self, *path: str | int) -> Entry | None:
        """The entry at a path, which need not be in the schema."""
        return self.entries(*path[:-1]).get(str(path[-1]))

    def entries(self, *path: str | int) -> dict[str, Entry]:
        """Return the entries of the table at a path, by name."""
        if path not in self._tables:
            table = getattr(self.entry(*path), "value", None) if path else self.document.root
            entries = table.entries if isinstance(table, Mapping) else []
            self._tables[path] = {entry.name: entry for entry in entries}
        return self._tables[path]

    def value(self, *path: str | int) -> Any:
        """The single value or the list at a path, or None."""
        entry = self.entry(*path)
        if entry and isinstance(entry.value, Sequence):
            return [getattr(item.value, "value", None) for item in entry.value.entries]
        return entry.value.value if entry and isinstance(entry.value, Scalar) else None

    def _effect_at(self, path: KeyPath) -> Effect | None:
        """Return what Codex does with a setting in the wrong table. None means that it warns."""
        match path[:-1]:
            case (
                ("features", *_)
                | ("agents" | "apps" | "marketplaces" | "mcp_servers" | "model_providers",)
                | ("permissions" | "plugins" | "profiles" | "projects",)
                | ("mcp_servers", _, "tools")
            ):
                return REFUSES
            case (
                ("mcp_servers" | "model_providers", _, "http_headers" | "env_http_headers")
                | ("mcp_servers", _, "env")
                | ("shell_environment_policy", "set")
                | ("notice", "model_migrations")
            ):
                return SILENT if isinstance(self.value(*path), str) else REFUSES
            case ("tui", "model_availability_nux"):
                value = self.value(*path)
                return SILENT if isinstance(value, int) and 0 <= value < 2**32 else REFUSES
            case ("tui",) | ("desktop" | "hooks", *_) | ("agents" | "apps" | "plugins", _):
                return SILENT
        return None


def _in_old_profile(finding: Finding, profile: str | None) -> Finding:
    """The finding without its fix if it is under `[profiles]`: a move would apply it to all."""
    if profile is None or finding.rule != rules.MISPLACED_KEY.name:
        return finding
    file = quote(profile + PROFILE_SUFFIX)
    remedy = f"`[profiles]` is no longer read: move it to {file} in `~/.codex`"
    return finding._replace(remedy=remedy, fix=None)
