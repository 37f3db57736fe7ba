"""Puts our handlers into a settings file, repairs them or takes them out, and says what happened.

Every other byte of the file stays.
"""

import shlex
import shutil
import sysconfig
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from budgetlint.core.budget import Change
from budgetlint.core.config import editing
from budgetlint.core.config.config_file import ConfigFile
from budgetlint.core.config.document import Document
from budgetlint.core.errors import BudgetError
from budgetlint.core.hooks.handlers import PROGRAM, Handler, handlers_in
from budgetlint.core.secrets import mask_secrets
from budgetlint.core.syntax.source import display_path
from budgetlint.core.wording import quote


class Installation(NamedTuple):
    """The handlers that one runtime needs."""

    events: Mapping[str, Sequence[str]]
    """For each event, the names that the hook must be run for."""
    matcher: Callable[[str, list[str]], str | None]
    """The matcher for some of an event's names."""
    fault_of: Callable[[Handler, str], str | None]
    new_fields: Mapping[str, object]
    """What a new handler has beside its command."""
    harmful_fields: Sequence[str]
    """What a repaired handler loses."""
    ending: str = ""
    """What its command must end with."""

    def added_to(self, document: Document, scope: str) -> Document:
        """The document with working handlers for each event.

        An existing handler of ours lends its command. A command of the user's own that also runs
        the hook stays as it is, and ours then covers only the other tools.
        """
        data = ConfigFile(document).data
        found = {name: [h for h in handlers_in(data, name) if h.runs_us] for name in self.events}
        everywhere = [each for listed in found.values() for each in listed]
        for event, listed in found.items():
            users_own = [each for each in listed if not each.is_ours]
            ours = [each for each in listed if each.is_ours]
            usable = [each for each in ours if "if" not in each.fields]
            if all(map(self._starts, ours)) and not self._uncovered(event, users_own + usable):
                continue
            document = _without_ours(document, event)
            if needed := self._uncovered(event, users_own):
                matcher = self.matcher(event, needed)
                group = {"hooks": [self._handler_like([*listed, *everywhere], scope)]}
                document = with_item(
                    document, ("hooks", event), {"matcher": matcher, **group} if matcher else group
                )
        return document

    def removed_from(self, document: Document) -> Document:
        for event in self.events:
            document = _without_ours(document, event)
        return document

    def removal(
        self, path: Path, changed: bool, still_in: Iterable[Path], files: Sequence[ConfigFile]
    ) -> Change:
        """What `uninstall` says, given the settings files as they are afterwards."""
        data = next((file.data for file in files if file.path == path), None)
        left = (each for event in self.events for each in handlers_in(data, event) if each.runs_us)
        warnings = [
            f"{quote(mask_secrets(command))} in {display_path(path)} runs the hook along with "
            "something else, so it was left. Remove `budget hook` from it by hand"
            for command in dict.fromkeys(each.command for each in left)
        ]
        return removal(path, changed, still_in, warnings, files)

    def _starts(self, handler: Handler) -> bool:
        return handler.command.endswith(self.ending) and not handler.names_missing_program

    def _uncovered(self, event: str, listed: list[Handler]) -> list[str]:
        names = self.events[event]
        return [name for name in names if all(self.fault_of(each, name) for each in listed)]

    def _handler_like(self, earlier: list[Handler], scope: str) -> dict[str, object]:
        """A repaired copy of the first handler of ours whose program is there, or a new one."""
        ours = (each for each in earlier if each.is_ours and not each.names_missing_program)
        if model := next((each.fields for each in ours), None):
            fields = {key: value for key, value in model.items() if key not in self.harmful_fields}
        else:
            command = f"{shlex.quote(program_for(scope))} hook"
            fields = {"type": "command", "command": command, **self.new_fields}
        command = str(fields.get("command", "")).removesuffix(self.ending) + self.ending
        return fields | {"type": "command", "command": command}


def program_for(scope: str) -> str:
    """`budget` for a file that a team shares, and its full path for a personal one."""
    script = shutil.which(PROGRAM, path=sysconfig.get_path("scripts")) or shutil.which(PROGRAM)
    return Path(script).absolute().as_posix() if script and scope != "project" else PROGRAM


def path_warnings(scope: str, title: str, personal_scope: str = "user") -> list[str]:
    if program_for(scope) != PROGRAM or shutil.which(PROGRAM):
        return []
    return [
        f"`budget` is not on PATH, where {title} will look for it. "
        f"With `--scope {personal_scope}`, its full path is written instead"
    ]


def installed_line(path: Path, was_there: bool, changed: bool) -> str:
    if not changed:
        return f"the hook is already in {display_path(path)}"
    return f"{'updated' if was_there else 'installed'} the hook in {display_path(path)}"


def removal(
    path: Path,
    changed: bool,
    still_in: Iterable[Path],
    warnings: Sequence[str] = (),
    files: Iterable[ConfigFile] = (),
) -> Change:
    scopes = {file.path: f" (--scope {file.scope})" for file in files}
    notes = [
        f"it is still in {display_path(at)}{scopes.get(at, '')}" for at in still_in if at != path
    ]
    if changed:
        return Change([f"removed the hook from {display_path(path)}"], warnings, notes)
    state = "nothing was removed from" if warnings else "the hook is not in"
    return Change([f"{state} {display_path(path)}"], warnings, notes)


def with_item(document: Document, path: tuple[str, str], item: object) -> Document:
    """The document with one more item in the list at this path."""
    block = ConfigFile(document).data.get(path[0], {})
    items = block.get(path[1], []) if isinstance(block, dict) else None
    if not isinstance(items, list):
        raise BudgetError(
            f"{display_path(document.source.path)}: `{path[0]}` must be a mapping, and "
            f"`{'.'.join(path)}` a list. The file was left as it is; correct it, then install again"
        )
    return editing.set_value(document, (*path, len(items)), item)


def _without_ours(document: Document, event: str) -> Document:
    ours = [each for each in handlers_in(ConfigFile(document).data, event) if each.is_ours]
    if not ours:
        return document
    path = ours[0].path[:3] if ours[0].is_alone else ours[0].path
    return _without_ours(editing.remove_value(document, path), event)
