"""The limits of a Gemini CLI session that starts in one folder."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from budgetlint.core.budget import OutputCap, OutputLimits
from budgetlint.core.config.config_file import ConfigFile
from budgetlint.core.config.layers import Layer
from budgetlint.core.findings import Finding
from budgetlint.core.wording import quote
from budgetlint.runtimes.gemini import rules
from budgetlint.runtimes.gemini.javascript import is_truthy
from budgetlint.runtimes.gemini.layers import GeminiLayers
from budgetlint.runtimes.gemini.settings_file import CAP, COMPRESSION, THRESHOLD

if TYPE_CHECKING:
    from budgetlint.runtimes.gemini.shaper import GeminiShaper

SHELL = "run_shell_command"
_READ = "read_file"
_OWN_NAMES = {"Bash": SHELL, "Read": _READ, "Grep": "grep_search", "Glob": "glob"}
_DISTILLED_ABOVE = 40_000
_WINDOW_CHARACTERS = 4 * 1024**2
"""The threshold never passes what is left of the model's window."""


class GeminiBudget(GeminiLayers):
    runtime = "gemini"

    def in_effect(self, stacked: Layer) -> Layer:
        notes = {
            name: "no effect" for name, each in stacked.items() if "valid" in each.field.effects
        }
        if rules.pipeline_switch(stacked):
            notes |= dict.fromkeys((THRESHOLD, COMPRESSION), "no effect under the pipeline")
        elif stacked[COMPRESSION].value == 0:
            notes[COMPRESSION] = f"taken as {stacked[COMPRESSION].field.default}"
        return stacked | {name: stacked[name]._replace(note=note) for name, note in notes.items()}

    def check(self, file: ConfigFile) -> Iterable[Finding]:
        return rules.check(file, self.resolved)

    def tools(self) -> dict[str, None]:
        return {SHELL: None}

    def tool_name(self, native: str) -> str:
        if parts := re.fullmatch("mcp__(.+?)__(.+)", native):
            return f"mcp_{parts[1]}_{parts[2]}"
        return _OWN_NAMES.get(native, native)

    def tool_of(self, name: str) -> str | None:
        return SHELL if name.startswith(f"model.summarizeToolOutput.{SHELL}.") else None

    def tool_caveat(self, tool: str) -> str | None:
        if self.tool_name(tool).startswith((SHELL, _READ, "mcp_")):
            return None
        return (
            f"the threshold is only for `{SHELL}` and `mcp__SERVER__TOOL`. This is the cap on "
            f"every result, without any limit or heading that {quote(tool)} has of its own"
        )

    def output_caps(self) -> list[OutputCap]:
        size = min(self._threshold() or CAP, CAP)
        cap = OutputCap(THRESHOLD, self.resolved[THRESHOLD], size)
        if switch := rules.pipeline_switch(self.resolved):
            cap = OutputCap(switch, self.resolved[switch], _DISTILLED_ABOVE)
        return [cap] if cap.setting.span else []

    def _threshold(self) -> float | None:
        value = self.resolved[THRESHOLD].value
        is_on = not isinstance(value, str) and value > 0
        return min(value, _WINDOW_CHARACTERS) if is_on else None

    def output_limits(self, tool: str | None) -> OutputLimits:
        """A command may have gone down from the folder in which its session started."""
        above = (file.path for file, _ in self.ignored_files if file.scope == "parent")
        sessions = [self, *(self.of_folder(self.folder_of(path), self.workspace) for path in above)]
        rooms = (session.shaper(tool).output_limits() for session in sessions)
        return min(rooms, key=lambda room: room.max_bytes or 0)

    def shaper(self, tool: str | None) -> "GeminiShaper":
        from budgetlint.runtimes.gemini.reading import ReadShaper
        from budgetlint.runtimes.gemini.shaper import GeminiShaper, McpShaper, ShellShaper

        tool = self.tool_name(tool or SHELL)
        other = McpShaper if tool.startswith("mcp_") else GeminiShaper
        kind = {SHELL: ShellShaper, _READ: ReadShaper}.get(tool, other)
        summaries = self.written("model", "summarizeToolOutput", tool) if tool == SHELL else []
        return kind(
            tool,
            self._threshold() if kind in (ShellShaper, McpShaper) else None,
            self.temporary_folder,
            self.workspace.environ,
            summarises=bool(summaries) and is_truthy(summaries[-1]),
            has_pipeline=bool(rules.pipeline_switch(self.resolved)),
        )


open_budget = GeminiBudget.open
