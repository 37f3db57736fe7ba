"""Checks a sub-agent's report against its return contract. It is sent back at most once."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from budgetlint.core.contract import Contract, check_reply
from budgetlint.core.files import cache_folder, make_private_folder
from budgetlint.runtimes.claude_code.hook.calls import calls_of
from budgetlint.runtimes.claude_code.tools import HANDBACK

_REFUSED, _DELIVERED = "refused", "delivered"
_FORGOTTEN_AFTER_SECONDS = 24 * 3600


class ReportChecker(NamedTuple):
    """Checks the reports of one run of a sub-agent that has a contract."""

    summary_lines: int
    fields: Mapping[str, str]
    """Each one's description. It is empty where the sub-agent's prompt holds it."""
    run: str | None
    """What tells this run from others, if the event says."""

    def refusal_of_reply(self, reply: str) -> str | None:
        again = "Your next message replaces the last one, so the caller will see nothing else."
        return self._refusal(reply, again)

    def refusal_of_handback(self, report: str) -> str | None:
        again = f"It was not delivered, so call {HANDBACK} again."
        refusal = None if self._has_mark(_REFUSED) else self._refusal(report, again)
        self._mark(_REFUSED if refusal else _DELIVERED)
        return refusal

    def has_handed_back(self, transcript: object) -> bool:
        """Whether the report was delivered through the handback tool.

        It also clears the run's marks.
        """
        was_refused, was_delivered = self._has_mark(_REFUSED), self._has_mark(_DELIVERED)
        for state in (_REFUSED, _DELIVERED) if self.run else ():
            self._mark_file(state).unlink(missing_ok=True)
        # An installation with no PreToolUse handler leaves no mark.
        return was_delivered or (not was_refused and any(calls_of(HANDBACK, transcript)))

    def _refusal(self, report: str, again: str) -> str | None:
        verdict = check_reply(report, Contract(self.summary_lines, tuple(self.fields)))
        if not verdict.problems:
            return None
        meanings = ((name, self.fields.get(name)) for name in verdict.missing)
        lines = [
            "Your report breaks your Return Protocol:",
            *(f"- {problem}" for problem in verdict.problems),
            *(f"- `{name}` is: {meaning}" for name, meaning in meanings if meaning),
            f"Send the whole report again, corrected. {again}",
        ]
        return "\n".join(lines)

    # No event says that a call was refused before, so that is kept in an empty file.

    def _mark_file(self, state: str) -> Path:
        name = hashlib.sha256(ascii(self.run).encode()).hexdigest()[:32]
        return cache_folder() / "reports" / f"{name}.{state}"

    def _has_mark(self, state: str) -> bool:
        return self.run is not None and self._mark_file(state).exists()

    def _mark(self, state: str) -> None:
        if self.run is None:
            return
        file = self._mark_file(state)
        make_private_folder(file.parent)
        for other in file.parent.iterdir():
            with suppress(FileNotFoundError):
                if time.time() - other.stat().st_mtime > _FORGOTTEN_AFTER_SECONDS:
                    other.unlink()
        file.touch()
