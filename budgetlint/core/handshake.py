"""What a session loads before its first word, for `budget handshake`, `show` and the policy.

A runtime with the ability `handshake` defines `handshake_of(budget) -> Handshake` in handshake.py.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from budgetlint.core.output.tokens import estimate_tokens
from budgetlint.core.syntax.source import display_path
from budgetlint.core.wording import count


class LoadedText(NamedTuple):
    """One text that is in the context from the start."""

    role: str
    """Such as `instructions`, `import` or `skill listing`."""
    path: Path | None
    size: int
    """The bytes that reach the model."""
    cut: str = ""
    """What the runtime leaves out of it, as a phrase."""

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.size)


class Handshake:
    """The texts that load at the start, largest first."""

    def __init__(
        self, loaded: Sequence[LoadedText], notes: Sequence[str] = (), warnings: Sequence[str] = ()
    ) -> None:
        self.loaded = sorted(loaded, key=lambda text: -text.size)
        self.notes = notes
        self.warnings = warnings

    @property
    def tokens(self) -> int:
        return sum(text.tokens for text in self.loaded)

    def lines(self) -> list[str]:
        """A table, largest first."""
        if not self.loaded:
            return ["No file of yours is loaded at the start."]
        width = max(len(text.role) for text in self.loaded)
        rows = [f"{'TOKENS':>7}  {'BYTES':>9}  {'WHAT':{width}}  FILE"]
        for text in self.loaded:
            place = display_path(text.path) if text.path else "-"
            cut = f"  (cut: {text.cut})" if text.cut else ""
            rows.append(f"{text.tokens:7,}  {text.size:9,}  {text.role:{width}}  {place}{cut}")
        total = count(self.tokens, "token")
        return [*rows, f"About {total} at the start. Tokens are estimates, at 4 bytes each."]

    def as_json(self) -> dict[str, object]:
        loaded = [
            {
                "role": text.role,
                "path": display_path(text.path) if text.path else None,
                "bytes": text.size,
                "estimated_tokens": text.tokens,
                "cut": text.cut or None,
            }
            for text in self.loaded
        ]
        return {"loaded": loaded, "estimated_total_tokens": self.tokens}
