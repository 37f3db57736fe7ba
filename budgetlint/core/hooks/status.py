"""Whether a hook is installed and what it changes, and the other hooks that it gives way to."""

from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple, Protocol

from budgetlint.core.budget import Change
from budgetlint.core.config.config_file import ConfigFile
from budgetlint.core.output.options import output_options
from budgetlint.core.secrets import mask_secrets
from budgetlint.core.syntax.source import display_path
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace

if TYPE_CHECKING:
    from budgetlint.core.output.shaping import Shaper

HARMLESS_REMEDY = (
    "If it never rewrites output, add it to `harmless-hooks` under `[output]` in budgetlint.toml"
)


class ShaperFor(Protocol):
    def __call__(self, tool: str, *, failed: bool = False) -> "Shaper | None": ...


def _no_shaper(tool: str, *, failed: bool = False) -> None:
    return None


class HookStatus(NamedTuple):
    paths: Sequence[Path] = ()
    """The files that install the hook."""
    effects: Mapping[str, str] = MappingProxyType({})
    """What it changes as things are now: a sentence for each of `failures`, `reports` and the
    tools, which have the runtime's own names or `mcp`."""
    gaps: Sequence[str] = ()
    """Sentences on what it would change, and why it does not."""
    shaper: ShaperFor = _no_shaper
    """What the model gets of a tool's output. None where the budget's own shaper says that, and
    for a failure that the hook leaves alone."""

    @property
    def installed(self) -> bool:
        return bool(self.paths)


class Competitor(NamedTuple):
    """Another hook that could rewrite a tool's output, perhaps to hide a secret in it.

    Our cut could undo that, so our hook leaves the output alone.
    """

    label: str
    path: Path

    def __str__(self) -> str:
        name = quote(mask_secrets(self.label))
        return f"{name} in {display_path(self.path)} could rewrite the same output"


def not_harmless(
    competitors: Iterable[Competitor], folder: Path, workspace: Workspace
) -> list[Competitor]:
    """Those of the competitors that the project's options do not declare harmless."""
    found = list(dict.fromkeys(competitors))
    patterns = output_options(folder, workspace).harmless_hooks if found else ()
    return [
        competitor
        for competitor in found
        if not any(competitor.label == p or fnmatchcase(competitor.label, p) for p in patterns)
    ]


def giving_way(what: str, competitor: Competitor) -> str:
    """The sentence for `hook install` and a status."""
    return f"the hook leaves {what} alone, because {competitor}. {HARMLESS_REMEDY}"


def installed_line(path: Path, was_there: bool, changed: bool) -> str:
    if not changed:
        return f"the hook is already in {display_path(path)}"
    return f"{'updated' if was_there else 'installed'} the hook in {display_path(path)}"


def removal(
    path: Path,
    changed: bool,
    still_in: Iterable[Path],
    kept: Iterable[str] = (),
    files: Iterable[ConfigFile] = (),
) -> Change:
    """What `uninstall` says. `kept` are the user's own commands in that file that run the hook."""
    warnings = [
        f"{quote(mask_secrets(command))} in {display_path(path)} runs the hook along with "
        "something else, so it was left. Remove `budget hook` from it by hand"
        for command in dict.fromkeys(kept)
    ]
    scopes = {file.path: f" (--scope {file.scope})" for file in files}
    notes = [
        f"it is still in {display_path(at)}{scopes.get(at, '')}" for at in still_in if at != path
    ]
    if changed:
        return Change([f"removed the hook from {display_path(path)}"], warnings, notes)
    state = "nothing was removed from" if warnings else "the hook is not in"
    return Change([f"{state} {display_path(path)}"], warnings, notes)
