"""Valid values of Claude Code's own settings that do not do what they say."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from budgetlint.core.config.document import Slot
from budgetlint.core.config.layers import Layer
from budgetlint.core.config.values import shown
from budgetlint.core.findings import Finding
from budgetlint.core.rules import CLAMPED_VALUE, NO_EFFECT
from budgetlint.core.syntax.tree import plain_data
from budgetlint.core.wording import quote
from budgetlint.runtimes.claude_code import native
from budgetlint.runtimes.claude_code.hook.handlers import SessionHooks
from budgetlint.runtimes.claude_code.rules import FAILURE_LOSES_END
from budgetlint.runtimes.claude_code.settings import values
from budgetlint.runtimes.claude_code.settings.file import SettingsFile
from budgetlint.runtimes.claude_code.settings.precedence import Conflict, conflicts

if TYPE_CHECKING:
    from budgetlint.runtimes.claude_code.settings.budget import ClaudeCodeBudget

_OTHER_REMEDIES = {
    "env.BASH_MAX_OUTPUT_LENGTH": (
        "To let the model see more, set `bashOutputMaxChars` in its place, to at most 128000"
    )
}


def check_native(file: SettingsFile, stacked: Layer) -> Iterator[Finding]:
    """Report values that are clamped or overruled. `stacked` has each name's winning value."""
    losers = conflicts(stacked)
    for name, slot in file.valid_slots():
        if name in losers and stacked[name].span == file.layer[name].span:
            yield _overruled(file, slot, losers[name], stacked)
        elif "x-clamp" in slot.field.schema:
            yield from _check_clamp(file, name, slot)
    yield from _check_excludes(file)
    yield from check_ignored_variables(file)


def check_ignored_variables(file: SettingsFile) -> Iterator[Finding]:
    for slot in file.ignored_variables():
        message = f"Claude Code ignores {quote(slot.name)} in a project's settings"
        remedy = "Set it in the shell, or in your own file with `--scope user`"
        span = file.document.value_span(slot)
        yield NO_EFFECT.at(span, message, remedy, identity=[slot.name])._replace(old_amount=0)


def check_read_back(file: SettingsFile, session: "ClaudeCodeBudget") -> Iterator[Finding]:
    """Report the file's value if it lowers how much Claude Code reads of a command's output."""
    name = native.read_back_setting(session.resolved)
    setting = session.resolved[name]
    if not setting.span or setting.span.source.path != file.path:
        return
    is_lowered = setting.value < native.USUAL_READ_BACK
    if is_lowered and SessionHooks(session).gap("SessionStart", "startup"):
        yield FAILURE_LOSES_END.at(
            setting.span,
            f"a failing command loses all its output after byte {setting.value:,}, with no notice",
            "Run `budget hook install`, which keeps the end, or remove this limit",
        )


def _check_clamp(file: SettingsFile, name: str, slot: Slot) -> Iterator[Finding]:
    written = slot.value
    if "x-holds" in slot.field.schema:
        written = values.variable_text(plain_data(slot.entry.value))
        if values.variable_problem(slot.field, written):
            return
        written = values.read_variable(slot.field, written)
    if (in_range := values.clamped(slot.field, written)) != written:
        direction = "raises" if in_range == slot.field.schema["x-clamp"][0] else "lowers"
        message = f"Claude Code {direction} {quote(slot.name)} from {written} to {in_range}"
        remedy = f"Write {in_range} or {'more' if direction == 'raises' else 'less'}"
        span = file.document.value_span(slot)
        yield CLAMPED_VALUE.at(span, message, _OTHER_REMEDIES.get(name, remedy))


def _overruled(file: SettingsFile, slot: Slot, conflict: Conflict, stacked: Layer) -> Finding:
    span, winner = file.document.value_span(slot), stacked[conflict.winner]
    cause = f"{quote(conflict.winner.removeprefix('env.'))} is {shown(winner.value)}"
    related = winner.related("this one wins")
    if conflict.lowered_to is None:
        message = f"{quote(slot.name)} has no effect, because {cause}"
        return NO_EFFECT.at(span, message, "Remove one of the two", related=related)
    message = f"{quote(slot.name)} can be at most {conflict.lowered_to}, because {cause}"
    return CLAMPED_VALUE.at(span, message, f"Write {conflict.lowered_to} or less", related=related)


def _check_excludes(file: SettingsFile) -> Iterator[Finding]:
    for path, slot in file.document.slots.items():
        if path[:-1] != ("claudeMdExcludes",) or not isinstance(glob := slot.value, str):
            continue
        # The rest may reach an absolute path: by a drive, a brace, a negation or the home folder.
        if glob.startswith(("/", "**", "\\", "{", "!", "~")) or glob[1:2] == ":" or not glob:
            continue
        meant = "**/" + glob.removeprefix("./")
        fix = None if glob.startswith("..") else file.document.rewrite(slot.entry.value, meant)
        message = f"{quote(glob)} excludes nothing, because it is matched against absolute paths"
        remedy = fix.title if fix else "Write an absolute path, or start with `**/`"
        yield NO_EFFECT.at(file.document.value_span(slot), message, remedy, fix)
