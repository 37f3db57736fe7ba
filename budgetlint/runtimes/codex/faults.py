"""Faults that take more than one config file to judge."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from budgetlint.core import rules
from budgetlint.core.config.layers import Setting
from budgetlint.core.config.units import INT64_MAX
from budgetlint.core.findings import Effect, Finding
from budgetlint.core.syntax.tree import dotted
from budgetlint.core.wording import quote
from budgetlint.runtimes.codex.config_file import CATALOG, REFUSES, SERVERS, CodexFile
from budgetlint.runtimes.codex.places import PROFILE_SUFFIX

_REPLACED = Effect("a later layer replaces it", conjunction="but")


def faults_after_merging(
    file: CodexFile, later: Sequence[CodexFile], assigned: Collection[str]
) -> Iterator[Finding]:
    """Yield a file's faults. One whose value a stronger layer replaces is marked harmless."""
    replaced = set()
    for path, slot in file.document.slots.items():
        keys = path[:-1] if path and isinstance(path[-1], int) else path
        is_set_later = dotted(keys) in assigned or any(keys in f.document.slots for f in later)
        number = getattr(slot.entry.value, "value", 0)
        parses = not isinstance(number, int) or number <= INT64_MAX
        if keys and parses and is_set_later:
            replaced.add(file.document.value_span(slot).start)
    for fault in file.findings:
        is_harmless = fault.stops_runtime and fault.span.start in replaced
        yield fault._replace(effect=_REPLACED) if is_harmless else fault


def has_transport(server: str, files: Iterable[CodexFile]) -> bool:
    return any(file.entry(SERVERS, server, key) for file in files for key in ("command", "url"))


def server_faults(
    file: CodexFile, servers: Iterable[str], files: Sequence[CodexFile]
) -> Iterator[Finding]:
    for name in servers:
        if (slot := file.document.get(SERVERS, name)) and not has_transport(name, files):
            yield rules.MISSING_KEY.at(
                file.document.key_span(slot),
                f"no file gives the server {quote(name)} a `command` or a `url`",
                "Add one, or correct the server's name",
                effect=REFUSES,
            )


def profile_faults(file: CodexFile, chosen: str | None) -> Iterator[Finding]:
    """Report the old form of profiles. In a project's file, Codex only warns of it."""
    if file.scope in ("user", "profile") and (old := file.entry("profile")):
        yield rules.UNKNOWN_KEY.at(
            file.document.span(old.key or old.value),
            "`profile` is no longer a setting",
            f"Remove it, and start Codex with `--profile NAME` for NAME{PROFILE_SUFFIX}",
            effect=REFUSES,
        )
    if file.scope == "user" and chosen and (old := file.entry("profiles", chosen)):
        yield rules.MISPLACED_KEY.at(
            file.document.span(old.key or old.value),
            f"this table conflicts with `--profile {chosen}`",
            f"Move its settings to {chosen}{PROFILE_SUFFIX}",
            effect=REFUSES,
        )


def trust_faults(file: CodexFile) -> Iterator[Finding]:
    """Report an invalid `trust_level`. A project's own file is skipped: it cannot set trust."""
    for folder in file.entries("projects") if file.scope != "project" else ():
        path = ("projects", folder, "trust_level")
        if (entry := file.entry(*path)) and file.value(*path) not in ("trusted", "untrusted"):
            yield rules.INVALID_VALUE.at(
                file.document.span(entry.value),
                "this is not a valid `trust_level`",
                "Write `trusted` or `untrusted`",
                effect=REFUSES,
            )


def catalog_faults(unreadable: Setting) -> Iterator[Finding]:
    if unreadable.span:
        yield rules.INVALID_VALUE.at(
            unreadable.span,
            f"{quote(CATALOG)} does not name a readable list of models",
            "Name a file in the format that `codex debug models` prints",
            effect=REFUSES,
        )
