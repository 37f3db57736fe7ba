"""Turns simulated savings into ranked advice. Most candidates are not good enough to be shown."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from budgetlint.core.budget import Budget, Selection
from budgetlint.core.savings import CompactionSetting, PartKind, Suggestion, UnusedSetting
from budgetlint.core.syntax.source import display_path
from budgetlint.core.transcripts import StartPart
from budgetlint.core.wording import count, quote
from budgetlint.enforce.replay.measure import Replay
from budgetlint.enforce.replay.project_start import ProjectStart
from budgetlint.enforce.replay.simulation import FEWEST_SESSIONS, Saving, Simulation
from budgetlint.enforce.replay.suggest import (
    Trial,
    budget_to_change,
    commands_for,
    is_lower,
    suggest_value,
)
from budgetlint.runtimes.registry import runtimes

SMALLEST_SHARE = 0.005
_NEARLY_AS_GOOD = 0.85
_SMALLEST_INSTRUCTIONS = 2000
"""In tokens. Halving a smaller file is not worth the work."""
_INSTRUCTION_FILES = 3
_NAMES_SHOWN = 8
"""Where the text to paste has them all."""


class Advice(NamedTuple):
    runtime: str
    title: str
    field: str
    value: object
    saving: Saving
    evidence: str
    risk: str
    risk_share: float | None
    edit: str
    """What to do, in a sentence."""
    text: str = ""
    """The settings to paste."""
    commands: Sequence[str] = ()


def advise(measured: Replay, trial: Trial | None, runtime: str, folder: Path) -> list[Advice]:
    """The changes that are worth making, the largest saving first. `runtime` is the trial's."""
    candidates = [_on_output(trial, measured, runtime)] if trial else []
    for name, simulation in measured.simulations.items():
        budget = budget_to_change(Selection(folder, runtime=name, needs_agent=False), measured.plan)
        adviser = _Adviser(simulation, budget)
        candidates += adviser.candidates()
        for field, value in adviser.followed.items():
            note = f"{quote(field)} is {value} in your settings already, so it needs no advice"
            measured.notes[note] = None
    least = SMALLEST_SHARE * measured.account.cost
    sound = (
        each for each in candidates if _is_sound(each.saving) and each.saving.cost >= least > 0
    )
    return sorted(sound, key=lambda each: -each.saving.cost)


def _is_sound(saving: Saving) -> bool:
    return saving.stress_cost > 0 and saving.sessions >= FEWEST_SESSIONS


def _on_output(trial: Trial, measured: Replay, runtime: str) -> Advice:
    saving, totals = trial.results.saving, trial.results.overall().totals
    if not any(each.assignments for each in measured.plan.budgets.values()):
        now = measured.results.saving  # what today's settings save already
        cost, stress_cost = saving.cost - now.cost, saving.stress_cost - now.stress_cost
        saving = Saving(cost, stress_cost, saving.sessions)
    values = dict(each.rsplit("=", 1) for each in trial.suggestion.assignments)
    typed = {field: _as_json_value(text) for field, text in values.items()}
    field = next(iter(typed))
    return Advice(
        runtime,
        "Cut large tool results",
        field.split(".")[0] if len(typed) > 1 else field,
        typed if len(typed) > 1 else typed[field],
        saving,
        f"These limits cut {totals.results_cut:,} of {count(totals.tool_results, 'result')}, in "
        f"{count(saving.sessions, 'session')}. The cost of fetching one in six again is "
        "subtracted.",
        f"The cuts hide {count(totals.error_lines_lost, 'error line')}.",
        totals.results_cut / (totals.tool_results or 1),
        trial.suggestion.advice,
        trial.suggestion.text,
        trial.commands,
    )


def _as_json_value(text: str) -> object:
    return int(text) if text.isdigit() else {"true": True, "false": False}.get(text, text)


class _Adviser:
    """Proposes changes to one runtime's settings."""

    def __init__(self, simulation: Simulation, budget: Budget) -> None:
        self._simulation, self._budget = simulation, budget
        self._savings = runtimes()[budget.runtime].savings
        self._usage = sorted(simulation.usage, key=lambda each: each.time)
        self.followed: dict[str, object] = {}
        """The settings that would be advised, if the user had not made the change already."""
        self._of_project: set[StartPart] = set()
        if any(usage.is_of_project for usage in self._usage):
            today = ProjectStart(budget)
            self._usage = today.filled_in(self._usage)
            self._of_project = {part for part, _ in today.texts}

    def candidates(self) -> Iterator[Advice]:
        if self._savings.compaction:
            yield from self._on_compaction(self._savings.compaction)
        if self._savings.cache_lifetime:
            yield from self._on_cache_lifetime(self._savings.cache_lifetime)
        for setting in self._savings.unused:
            yield from self._on_unused(setting)
        yield from self._on_instructions()

    def _saved_as(self, suggestion: Suggestion) -> tuple[str, str, Sequence[str]]:
        commands = commands_for(suggestion, self._budget, self._budget.selection)
        return suggestion.advice, suggestion.text, commands

    def _on_compaction(self, setting: CompactionSetting) -> Iterator[Advice]:
        """Of the points that save nearly as much as the best, the latest drops the least text."""
        simulation = self._simulation
        sound = {point: each for point, each in simulation.compaction.items() if _is_sound(each)}
        if not sound:
            return
        enough = _NEARLY_AS_GOOD * max(each.stress_cost for each in sound.values())
        point = max(point for point, each in sound.items() if each.stress_cost >= enough)
        value = round(point / setting.window, 2) if setting.window else point + setting.margin
        provider, _, model = simulation.largest_context[1].partition("/")
        field, now = setting.field.format(provider=provider, model=model), self._budget.settings()
        if setting.outranked_by and now[setting.outranked_by].value is not None:
            field = setting.outranked_by
        switches = {f: on for f, on in setting.needs.items() if now[f].value not in (on, None)}
        if not (switches or is_lower(self._budget, field, value)):
            if field in now and now[field].origin != "default":
                self.followed[field] = now[field].value
            return
        saving, edits = sound[point], simulation.edits
        risk = "A summary can lose decisions, which is not measured here."
        if edits:
            risk = (
                f"{saving.harmed:,} of {count(edits, 'edit')} ({saving.harmed / edits:.0%}) quoted "
                "text that a compaction would have dropped, so the model would have to read it "
                f"again. {risk}"
            )
        yield Advice(
            self._budget.runtime,
            f"Compact the context at {point:,} tokens",
            field,
            value,
            saving,
            f"The context grew past that size in {count(saving.sessions, 'session')}. The cost of "
            f"{count(saving.events, 'compaction')} is subtracted: the summary that replaces the "
            f"conversation, a new cache, and reading files again.{_unit_of(setting, value)}",
            risk,
            saving.harmed / edits if edits else None,
            *self._compaction_saved_as(setting, field, value, switches),
        )

    def _compaction_saved_as(
        self, setting: CompactionSetting, field: str, value: float, switches: Mapping[str, bool]
    ) -> tuple[str, str, Sequence[str]]:
        also = "".join(f" Also set `{f}` to {json.dumps(on)}." for f, on in switches.items())
        if setting.by_hand:
            return setting.by_hand.format(field=field, value=value) + also, "", ()
        edit, text, commands = self._saved_as(suggest_value(self._budget, field, value))
        for each in switches.items():
            commands = [*commands, *self._saved_as(suggest_value(self._budget, *each))[2]]
        return edit + also, text, commands

    def _on_cache_lifetime(self, field: str) -> Iterator[Advice]:
        value, saving = max(self._simulation.cache_lifetime.items(), key=lambda each: each[1].cost)
        setting = self._budget.settings().get(field)
        if setting and setting.value == value:
            self.followed[field] = value
            return
        sessions, pauses = count(saving.sessions, "session"), count(saving.events, "pause")
        if value == "1h":
            title = "Keep the prompt cache for one hour"
            evidence = (
                f"In {sessions}, the five-minute cache expired during {pauses} of under an hour. "
                "The higher price of writing to a one-hour cache is subtracted."
            )
        else:
            title = "Keep the prompt cache for five minutes"
            evidence = (
                f"{sessions} paid the higher price of a one-hour cache, and had {pauses} of 5 to "
                "60 minutes. The cost of writing the cache again after a pause is subtracted."
            )
        yield Advice(
            self._budget.runtime,
            title,
            field,
            value,
            saving,
            f"The provider charges less for text that is still in its cache. {evidence}",
            "None for the work: the model sees the same text. The saving depends on your pauses.",
            0.0,
            *self._saved_as(suggest_value(self._budget, field, value)),
        )

    def _on_unused(self, setting: UnusedSetting) -> Iterator[Advice]:
        def fits(part: StartPart) -> bool:
            # The project's command `folder:name` is not a plugin's skill, `plugin:name`.
            name = part.name.replace(":", "") if part in self._of_project else part.name
            return part.kind == setting.kind and bool(re.fullmatch(setting.names, name))

        def unit(part: StartPart) -> str:
            """A plugin's skills can only be turned off together."""
            return part.name.partition(":")[0] if setting.by_hand else part.name

        loaded, called = self._still_loaded(setting.kind), self._simulation.used
        # A plugin's skill can also be called without the plugin's name.
        shortened = (p for p in loaded if p._replace(name=p.name.rpartition(":")[2]) in called)
        used = {unit(part) for part in (*called, *shortened) if fits(part)}
        written = set() if setting.by_hand else self._names_written_under(setting.field)
        sessions = Counter(part for usage in self._usage for part in usage.loaded)
        unused = [
            part
            for part, tokens in loaded.items()
            if tokens and fits(part) and unit(part) not in used and part.name not in written
            if sessions[part] >= FEWEST_SESSIONS  # a new one has had no chance to be used
        ]
        if not unused:
            return
        names, saving = sorted(set(map(unit, unused))), self._saving_of(unused)
        value = dict.fromkeys(names, setting.value_each) if setting.value_each else names
        tokens = sum(loaded[part] for part in unused)
        listed = _listed(names, len(names) if setting.by_hand else _NAMES_SHOWN)
        half = len(self._usage) // 2
        known = set().union(*(each.used for each in self._usage[:half]))
        later = self._usage[half:]
        surprised = sum(any(map(fits, each.used & each.loaded.keys() - known)) for each in later)
        suggestion = suggest_value(self._budget, setting.field, value, by_hand=True)
        yield Advice(
            self._budget.runtime,
            f"Stop loading {count(len(unused), f'unused {setting.noun}')}",
            setting.field,
            value,
            saving,
            f"They add about {count(tokens, 'token')} to every request, and none of "
            f"{count(saving.sessions, 'session')} used them: {listed}.",
            f"{setting.loses} If you had turned off the unused ones halfway, {surprised:,} of the "
            f"{count(len(later), 'later session')} would have missed one.",
            surprised / len(later),
            *((setting.by_hand, "", ()) if setting.by_hand else self._saved_as(suggestion)),
        )

    def _names_written_under(self, field: str) -> set[str]:
        """The names about which the user's files have decided already."""
        names: set[str] = set()
        for file in self._budget.files:
            value = file.data
            for key in field.split("."):
                value = value.get(key) if isinstance(value, dict) else None
            if isinstance(value, dict | list):
                names.update(map(str, value))
        return names

    def _on_instructions(self) -> Iterator[Advice]:
        files = Counter(self._still_loaded("instructions")).most_common(_INSTRUCTION_FILES)
        for part, tokens in files:
            if tokens < _SMALLEST_INSTRUCTIONS:
                continue
            path, saving = display_path(Path(part.name)), self._saving_of([part], share=0.5)
            yield Advice(
                self._budget.runtime,
                f"Shorten {path} to half its size",
                path,
                tokens // 2,
                saving,
                f"It adds about {count(tokens, 'token')} to every request. The saving is for half "
                f"of that, in {count(saving.sessions, 'session')}.",
                "The model no longer sees what you remove. Transcripts cannot measure that.",
                None,
                f"Cut {path} to about {count(tokens // 2, 'token')}. Move what few tasks need into "
                "a skill, or into a file that it points to.",
            )

    def _still_loaded(self, kind: PartKind) -> dict[StartPart, int]:
        """The parts of one kind that the latest session with any of them loaded."""
        for usage in reversed(self._usage):
            if parts := {part: n for part, n in usage.loaded.items() if part.kind == kind}:
                return parts
        return {}

    def _saving_of(self, parts: Sequence[StartPart], share: float = 1) -> Saving:
        saving = Saving()
        for usage in self._usage:
            if tokens := share * sum(usage.loaded.get(part, 0) for part in parts):
                saving.add(tokens * usage.start_price, tokens * usage.stress_price)
        return saving


def _unit_of(setting: CompactionSetting, value: float) -> str:
    """Why the advised value is not the size in the title."""
    if setting.window:
        return f" Set {value}, because the setting is a share of {setting.window:,} tokens."
    if setting.margin:
        return f" Set {value}, because a compaction starts {setting.margin:,} tokens earlier."
    return ""


def _listed(names: Sequence[str], most: int) -> str:
    rest = len(names) - most
    return ", ".join(map(quote, names[:most])) + (f" and {rest:,} more" if rest > 0 else "")
