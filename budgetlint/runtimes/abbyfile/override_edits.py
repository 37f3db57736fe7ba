"""`set` and `reset` on config.yaml, with their warnings and notes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from pathlib import Path

from budgetlint.core.budget import Change
from budgetlint.core.config import editing
from budgetlint.core.config.document import Document
from budgetlint.core.config.layers import full_name
from budgetlint.core.config.schema import load_schema
from budgetlint.core.config.values import parse_argument, shown
from budgetlint.core.errors import BudgetError
from budgetlint.core.files import change_file
from budgetlint.core.syntax.source import BOM, Source, display_path
from budgetlint.core.syntax.tree import dotted
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.abbyfile.files.agent import Agent
from budgetlint.runtimes.abbyfile.files.allowed_commands import command_fault
from budgetlint.runtimes.abbyfile.files.manifest import Listing
from budgetlint.runtimes.abbyfile.files.overrides import Overrides
from budgetlint.runtimes.abbyfile.resolve import BLOCK, Resolution, config_fields
from budgetlint.runtimes.abbyfile.rules import caps, eager, no_effect, spills
from budgetlint.runtimes.abbyfile.rules.checked_budget import CheckedBudget

_RESTART = "Restart the runtime session (e.g. Claude Code) so running agents pick this up."


@dataclass(frozen=True)
class OverridesEditor:
    """Changes one agent's config.yaml."""

    path: Callable[[], Path]
    """Gives config.yaml's path.

    Called last, so that a wrong field is reported before a missing agent.
    """
    agent: Agent | None
    listing: Listing | None
    overrides: Overrides | None
    resolve: Callable[[Overrides | None], Resolution]

    def set(self, typed: str, text: str) -> Change:
        if {"per_tool", "inline_large"} & set(typed.split(".")):
            raise BudgetError(
                "Abbyfile would ignore `per_tool` in config.yaml: it reads per-tool values from "
                "frontmatter alone. Set it there and build again, or try it with --set"
            )
        name = full_name(typed, config_fields())
        value = parse_argument(name, config_fields()[name], text)
        for entry in value if name == "sandbox.allow_commands" and isinstance(value, list) else ():
            if fault := command_fault(entry):
                raise BudgetError(f"the command {quote(entry)} {fault[0]}. {fault[1]}")
        saved, _ = self._rewrite(lambda old: editing.set_value(old, tuple(name.split(".")), value))
        lines = [f"{name} = {text if isinstance(value, list) else shown(value)} (override saved)"]
        if name.startswith("sandbox."):
            lines.append(_RESTART)
        warnings = [*self._why_no_effect(name, value), *self._consequences(saved, name)]
        return Change(lines, warnings, list(self._restart_notes(saved, name)))

    def reset(self, typed: str) -> Change:
        names = [".".join(path) for path, _ in load_schema("overrides").walk()]
        unknown = self.overrides.document.unknown_keys if self.overrides else []
        # A key that Abbyfile ignores goes too, beside the field that it was meant to be.
        ignored = {dotted(path): path for path in ((*s.parent, s.entry.name) for s in unknown)}
        is_field = any(typed in (name, name.split(".", 1)[-1]) for name in names)
        name = typed if typed in ignored and not is_field else full_name(typed, names)
        paths = [ignored[key] for key in dict.fromkeys((typed, name)) if key in ignored]
        paths += [tuple(name.split("."))] if name in names else []
        saved, was_set = self._rewrite(lambda old: reduce(editing.remove_value, paths, old))
        warnings = list(self._consequences(saved, name))
        if was_set and name in names:
            notes = list(self._restart_notes(saved, name))
            return Change([f"{name} reset to compiled default"], warnings, notes)
        done = "removed from" if was_set else "was not set in"
        return Change([f"{name} {done} {display_path(self.path())}"], warnings)

    def _rewrite(self, edit: Callable[[Document], Document]) -> tuple[Overrides, bool]:
        """The file after the edit, and whether that changed it."""
        path = self.path()
        new = Source(path, "")

        def edited(source: Source | None) -> str | None:
            nonlocal new
            old = source or Source(path, "")
            new = edit(Overrides(old).document).source
            if new.text == old.text:
                return None
            return new.text if new.text.strip(BOM + " \r\n{}") else ""

        changed = change_file(path, edited, private=True, delete_if_empty=True)
        return Overrides(new), changed

    def _why_no_effect(self, name: str, value: object) -> Iterator[str]:
        if name == f"{BLOCK}.summary_lines":
            yield f"{no_effect.SUMMARY_IS_COMPILED}. Set it in the agent's frontmatter"
        if self.listing and not self.listing.binary:
            yield "this agent has no binary, so nothing reads its config.yaml"
        if name.startswith("memory_limits.") and self.agent and not self.agent.memory:
            yield "this agent has no `memory`, so its memory limits do nothing"
        if name == "tool_timeout" and value in ("0", "0s"):
            yield f"a `tool_timeout` of 0 runs as {config_fields()[name].default}"
        if (name, value) == ("sandbox.bash", "unrestricted"):
            yield "`run_command` will run any shell command with your rights"
        if name == "sandbox.allowed_dirs" and isinstance(value, list) and "/" in value:
            yield "the file tools will reach every file that you can"
        for tool, own in self.resolve(self.overrides).per_tool.items():
            if name in own:
                yield (
                    f"this does nothing for {quote(tool)}, where it is shadowed by "
                    f"{shown(own[name].value)} ({own[name].describe_origin()})"
                )

    def _consequences(self, saved: Overrides, name: str) -> Iterator[str]:
        if saved.dropped_for:
            yield from (f"the file is still broken: {finding}" for finding in saved.dropped_for)
            return
        if name.startswith("sandbox"):
            yield from (f"the sandbox is still broken: {fault}" for fault in saved.sandbox_faults)
        if not name.startswith((BLOCK, "memory_limits")):
            return
        checked = CheckedBudget(self.agent, saved, self.listing)
        checks = (
            caps.check_caps,
            caps.check_inline_large,
            partial(eager.check_eager_prompt, workspace=Workspace()),
            spills.check_spills,
        )
        for finding in (finding for check in checks for finding in check(checked)):
            if finding.span.source is saved.document.source:
                yield finding.text

    def _restart_notes(self, saved: Overrides, name: str) -> Iterator[str]:
        before, after = self.resolve(self.overrides), self.resolve(saved)
        eager = f"{BLOCK}.eager_instructions"
        changes_tools = before.base[eager].value != after.base[eager].value or any(
            before.hint(tool) != after.hint(tool) for tool in after.per_tool
        )
        if changes_tools:
            yield "this changes the tool list, which clients cache: restart the runtime session"
        elif not name.startswith("sandbox.") and name != f"{BLOCK}.summary_lines":
            yield "a running agent reads config.yaml again only when you restart it"
