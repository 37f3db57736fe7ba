"""Lays out what loads at the start, as text and as JSON."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from budgetlint.core.handshake import Handshake, LoadedText
from budgetlint.core.syntax.source import display_path
from budgetlint.core.wording import count, printable

_T = TypeVar("_T")
_LARGEST_TEXTS, _OTHER_ROWS, _LONGEST_NAME = 5, 10, 70


class StartReport:
    def __init__(
        self, handshake: Handshake, who: str, repository_tokens: int | None, *, lists_all: bool
    ) -> None:
        self._handshake, self._who = handshake, who
        self._repository_tokens, self._lists_all = repository_tokens, lists_all
        plugins = handshake.plugins().items()
        self._plugins = sorted(plugins, key=lambda plugin: -plugin[1].tokens)

    def lines(self) -> list[str]:
        parts = (self._totals, self._largest, self._unmeasured, self._built_in, self._catalogue)
        sections = filter(None, (list(part()) for part in parts))
        return [line for section in sections for line in ("", *section)][1:]

    def _totals(self) -> Iterator[str]:
        handshake = self._handshake
        if not handshake.loaded:
            yield f"No file of yours is loaded at the start of {self._who}."
            return
        yield (
            f"About {count(handshake.tokens, 'token')} at the start of {self._who}. "
            f"Tokens are estimates {handshake.estimator.label}."
        )
        if self._repository_tokens not in (None, handshake.tokens):
            yield (
                f"The repository's files alone load {self._repository_tokens:,}, which is what "
                "`budget show` and the policy count."
            )
        rows = []
        for role, texts in handshake.by_role().items():
            cut = sum(bool(text.cut) for text in texts)
            tokens, size = _sums(texts)
            rows.append([tokens, size, len(texts), role + (f" ({cut:,} cut)" if cut else "")])
        yield ""
        yield from _table(["TOKENS", "BYTES", "COUNT", "KIND"], rows)

    def _largest(self) -> Iterator[str]:
        loaded = self._handshake.loaded
        if not loaded:
            return
        shown = self._first(loaded, _LARGEST_TEXTS)
        rows = [[text.tokens, text.size, text.role, _place(text)] for text in shown]
        heading, *lines = _table(["TOKENS", "BYTES", "KIND", "FILE"], rows)
        yield heading
        remedies = dict(self._handshake.remedies)
        for text, line in zip(shown, lines, strict=True):
            yield line
            if remedy := remedies.pop(text.role, None):
                yield " " * heading.index("KIND") + f"  {remedy}."
        yield from _rest(loaded, shown)

    def _unmeasured(self) -> Iterator[str]:
        if not (unmeasured := self._handshake.unmeasured):
            return
        shown = self._first(unmeasured, _OTHER_ROWS)
        can_start = self._handshake.servers and not self._handshake.has_started_servers
        hint = " `--start-servers` runs the servers to measure them." if can_start else ""
        yield f"These add to the start too, and are not measured.{hint}"
        rows = []
        for each in shown:
            is_long = len(each.name) > _LONGEST_NAME and not self._lists_all
            name = each.name[: _LONGEST_NAME - 1] + "…" if is_long else each.name
            whole = " (all its tools load)" if each.always_loaded else ""
            rows.append([each.kind, name + whole, _path(each.path) or "-"])
        yield from _table(["KIND", "NAME", "FILE"], rows)
        yield from _rest(unmeasured, shown)

    def _built_in(self) -> Iterator[str]:
        if not (built_in := self._handshake.built_in):
            return
        yield (
            f"The prompt, tools and skills of {self._who} itself take about "
            f"{count(built_in.size, 'byte')} more. The policy does not count them."
        )
        rows = [[each.size, json.dumps(each.settings), each.loses] for each in built_in.savings]
        yield from _table(["BYTES SAVED", "SETTING", "YOU LOSE"], rows) if rows else ()

    def _catalogue(self) -> Iterator[str]:
        if not self._plugins:
            return
        shown = self._first(self._plugins, _OTHER_ROWS)
        yield "Installing a plugin of this folder adds to every request:"
        rows = []
        for name, plugin in shown:
            parts = [count(len(texts), _noun(role)) for role, texts in plugin.by_role().items()]
            if cut := sum(bool(text.cut) for text in plugin.loaded):
                parts.append(f"{cut:,} cut")
            if plugin.unmeasured:
                parts.append(f"{len(plugin.unmeasured):,} not measured")
            rows.append([*_sums(plugin.loaded), name, ", ".join(parts) or "nothing at the start"])
        yield from _table(["TOKENS", "BYTES", "PLUGIN", "FOR"], rows)
        yield from _rest(self._plugins, shown)

    def _first(self, items: Sequence[_T], most: int) -> Sequence[_T]:
        return items if self._lists_all else items[:most]

    def as_json(self) -> dict[str, object]:
        handshake, built_in = self._handshake, self._handshake.built_in
        return {
            "loaded": [
                {
                    "role": text.role,
                    "path": _path(text.path),
                    "name": text.name or None,
                    "bytes": text.size,
                    "estimated_tokens": text.tokens,
                    "cut": text.cut or None,
                }
                for text in handshake.loaded
            ],
            "estimated_total_tokens": handshake.tokens,
            "repository_tokens": self._repository_tokens,
            "totals": [
                {"role": role, **_json_sums(texts)} for role, texts in handshake.by_role().items()
            ],
            "unmeasured": _json_unmeasured(handshake),
            "built_in_bytes": built_in.size if built_in else None,
            "savings": [
                {"settings": each.settings, "bytes": each.size, "loses": each.loses}
                for each in (built_in.savings if built_in else ())
            ],
            "plugins": [
                {"name": name, **_json_sums(each.loaded), "unmeasured": _json_unmeasured(each)}
                for name, each in self._plugins
            ],
        }


def _sums(texts: Sequence[LoadedText]) -> tuple[int, int]:
    return sum(text.tokens for text in texts), sum(text.size for text in texts)


def _json_sums(texts: Sequence[LoadedText]) -> dict[str, int]:
    tokens, size = _sums(texts)
    cut = sum(bool(text.cut) for text in texts)
    return {"count": len(texts), "cut": cut, "bytes": size, "estimated_tokens": tokens}


def _json_unmeasured(handshake: Handshake) -> list[dict[str, object]]:
    return [each._asdict() | {"path": _path(each.path)} for each in handshake.unmeasured]


def _path(path: Path | None) -> str | None:
    return display_path(path) if path else None


def _place(text: LoadedText) -> str:
    name = f": {text.name}" if text.name else ""
    return f"{_path(text.path) or '-'}{name}" + (f"  (cut: {text.cut})" if text.cut else "")


def _noun(role: str) -> str:
    """Return `skill` for `skill listing`, and `agent` for `agent description`."""
    return role.partition(" ")[0]


def _rest(items: Sequence[object], shown: Sequence[object]) -> Iterator[str]:
    if more := len(items) - len(shown):
        yield f"And {more:,} more, which `--all` lists."


def _table(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> list[str]:
    """Return aligned lines, with numbers to the right."""
    cells = [
        [f"{each:,}" if isinstance(each, int) else printable(str(each)) for each in row]
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(heading, *cells, strict=True)]
    pads = [str.rjust if isinstance(each, int) else str.ljust for each in rows[0]]
    return [
        "  ".join(
            pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True)
        ).rstrip()
        for row in (heading, *cells)
    ]
