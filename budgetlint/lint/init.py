"""`budgetlint --init`: write options that today's project passes, and that stop it from growing."""

import math
from pathlib import Path
from typing import NamedTuple

from budgetlint.core.config.option_files import OPTION_FILES
from budgetlint.core.errors import UsageError
from budgetlint.core.files import change_file
from budgetlint.core.rules import OVER_POLICY
from budgetlint.core.syntax.source import Source, display_path
from budgetlint.core.wording import count
from budgetlint.core.workspace import Workspace
from budgetlint.lint.file_checker import Request
from budgetlint.lint.options import STARTUP_CEILING, SUBAGENT_CEILING, options_for
from budgetlint.lint.runner import check_paths

_OPTIONS, _BASELINE = OPTION_FILES[0], "budgetlint-baseline.json"
_COMMENTS = {
    STARTUP_CEILING: "What a session of any runtime may load from this repository at its start.",
    SUBAGENT_CEILING: "The same for each sub-agent.",
}
_HIDDEN_PROBLEMS = (
    "From now on they are hidden, also from --fix. To repair them first, delete both files and run "
    "`budgetlint`."
)
_NEXT_STEPS = """
Commit {files}. To check each pull request, install budgetlint in CI as you did here, and run:

    budgetlint --strict    # on GitHub, add --format github
    budget diff origin/main...HEAD --fail-on looser

The first command holds the ceilings, which are those of your largest session and sub-agent.
The second also stops growth in the smaller ones, a new MCP server and a raised limit.

To check each commit, add this under `repos` in .pre-commit-config.yaml:

    - repo: local
      hooks:
        - id: budgetlint
          name: budgetlint
          entry: budgetlint --strict
          language: system
          always_run: true
          pass_filenames: false
"""


class _Today(NamedTuple):
    ceilings: dict[str, int]
    problems: int


def set_up(folder: Path) -> str:
    """Write the options, and a baseline if one is needed. Return the text for the user."""
    if existing := options_for(folder / _OPTIONS, Workspace()).path:
        raise UsageError(
            f"{display_path(existing)} already contains the options, so nothing was written. "
            "To change a ceiling, edit that file. `budgetlint` says how much a start is over it"
        )
    ceilings, problems = _measure(folder)
    if problems and (folder / _BASELINE).exists():
        raise UsageError(f"{_BASELINE} exists, so nothing was written. Delete or rename it")
    _write_new(folder / _OPTIONS, _options_text(ceilings, has_baseline=problems > 0))
    said = ", ".join(f"{option} = {tokens}" for option, tokens in ceilings.items())
    lines = [f"Wrote {_OPTIONS}: {said or 'nothing loads at the start yet, so it has no ceiling'}."]
    if problems:
        check_paths([folder], Request(write_baseline=folder / _BASELINE), parallel=True)
        lines.append(f"Wrote {_BASELINE}: it accepts the {count(problems, 'problem')} found today.")
        lines.append(_HIDDEN_PROBLEMS)
    return "\n".join([*lines, _NEXT_STEPS.format(files="both files" if problems else "it")])


def _measure(folder: Path) -> _Today:
    """Check the project under ceilings of one token, which makes the linter report every start."""
    unsaved = {
        folder / _OPTIONS: _options_text(dict.fromkeys(_COMMENTS, 1), has_baseline=True),
        folder / _BASELINE: '{"budgetlint-baseline": 2, "findings": []}',
    }
    report = check_paths([folder], Request(), workspace=Workspace(unsaved))
    if report.failures:
        raise UsageError(f"{report.failures[0]}. Nothing was written")
    ceilings, problems = dict.fromkeys(_COMMENTS, 0), 0
    for found in report.diagnostics:
        entry = report.new_entries.get(found)
        if entry and entry.rule == OVER_POLICY.name and entry.text in ceilings:
            ceilings[entry.text] = max(ceilings[entry.text], math.ceil(entry.amount))
        elif found.severity != "info":
            problems += 1
    return _Today({option: tokens for option, tokens in ceilings.items() if tokens}, problems)


def _options_text(ceilings: dict[str, int], *, has_baseline: bool) -> str:
    lines = [f'baseline = "{_BASELINE}"', ""] if has_baseline else []
    lines.append("[policy]")
    for option, comment in _COMMENTS.items():
        setting = f"{option} = {ceilings[option]}" if option in ceilings else f"# {option} = 5000"
        lines += [f"# {comment}", setting]
    return "\n".join([*lines, ""])


def _write_new(path: Path, text: str) -> None:
    def only_if_new(old: Source | None) -> str:
        if old:
            raise UsageError(f"{display_path(path)} exists, so nothing was written")
        return text

    change_file(path, only_if_new)
