"""Checks a sub-agent's reply against the Return Protocol that it was given."""

import re
from collections import deque
from typing import NamedTuple

from budgetlint.core.wording import count, listing

_SUMMARY_CAP = re.compile(
    r"^## Return Protocol\n.*\n1\. A ≤([0-9]{1,19})-line summary ", re.MULTILINE
)
_REQUIRED_FIELD = re.compile(r"^   - `([\w-]+)`(?: — .*)?$", re.MULTILINE)

_BULLET = r"(?:[-*+•]|[0-9]{1,9}[.)])\s++"
_LEAD_IN = rf"\s*+(?:#{{1,6}}\s++)?(?:{_BULLET})?"
_LIST_ITEM = re.compile(rf"\s*+{_BULLET}")
_LABEL = re.compile(rf"{_LEAD_IN}(?P<marks>[*_`]*+)(?P<name>[\w-]++)(?P<closed>[*_`]*+) ?:")
_ARTIFACTS = re.compile(
    rf"{_LEAD_IN}[*_`]*+(?:(?:concrete|key|output) )?art[ie]facts?"
    r"(?: (?:created|produced|changed|modified))?[*_`]*+(?: \([^()]*+\))?[*_`]*+\s*+(?::|$)",
    re.IGNORECASE,
)
_BARE_PATH = re.compile(r"(?=\S*[/\\])\S++\s*$")
_FENCE = re.compile(r"\s*+(?:`{3,}+(?!.*`)|~{3,})")


class Contract(NamedTuple):
    summary_lines: int
    fields: tuple[str, ...] = ()


class Verdict(NamedTuple):
    contract: Contract
    values: dict[str, str]
    summary_lines: int
    size: int

    @property
    def missing(self) -> list[str]:
        return [name for name in self.contract.fields if name not in self.values]

    @property
    def over_by(self) -> int:
        return max(0, self.summary_lines - self.contract.summary_lines)

    @property
    def problems(self) -> list[str]:
        """One sentence for each breach, fit for the author and for the model. Empty if none."""
        problems = []
        if self.missing:
            problems.append(
                f"missing {listing(self.missing, 'and')}: write each field on its own line as "
                "`name: value`, with `none` if it does not apply"
            )
        if self.over_by:
            problems.append(
                f"the summary has {count(self.summary_lines, 'line')}, "
                f"{self.over_by:,} over the cap of {self.contract.summary_lines:,}"
            )
        return problems


def read_contract(subagent_file: str) -> Contract | None:
    """The contract in an emitted sub-agent file, or None if it has no Return Protocol."""
    text = "\n".join(line.rstrip() for line in _lines(subagent_file))
    caps = list(_SUMMARY_CAP.finditer(text))
    if not caps:
        return None
    cap = caps[-1]  # the prompt above it may quote a protocol
    protocol = text[cap.end() :].partition("\nDo NOT paste")[0]
    return Contract(int(cap[1]), tuple(_REQUIRED_FIELD.findall(protocol)))


def check_reply(reply: str, contract: Contract) -> Verdict:
    reader = _Reader(contract.fields)
    reader.read(deque(_lines(reply)))
    return Verdict(contract, reader.values, reader.summary, len(reply.encode(errors="replace")))


class _Reader:
    """Sorts a reply's lines into field values, the artifacts list and the summary."""

    def __init__(self, fields: tuple[str, ...]) -> None:
        self.awaited = set(fields)
        self.by_lower_case = {name.lower(): name for name in fields}
        self.values: dict[str, str] = {}
        self.summary = 0

    def read(self, lines: deque[str], fenced: bool = False) -> None:
        in_artifacts = False
        while _skip_blanks(lines):
            if not fenced and _FENCE.match(lines[0]):
                self._read_fenced(_take_fenced(lines))
                in_artifacts = False
                continue
            line = lines.popleft()
            if field := self._field(line):
                self._read_value(*field, line, lines)
                in_artifacts = False
            elif _ARTIFACTS.match(line):
                in_artifacts = True
            elif not (in_artifacts and _is_entry(line)):
                self.summary += 1
                in_artifacts = False

    def _read_fenced(self, block: list[str]) -> None:
        """Read a fenced block: as fields if it opens with one, else as pasted output."""
        inside = deque(block[1:-1])
        if _skip_blanks(inside) and self._field(inside[0]):
            self.read(inside, fenced=True)
        else:
            self.summary += sum(1 for line in block if line.strip())

    def _field(self, line: str) -> tuple[str, str] | None:
        """The name and value on a line that gives a field for the first time."""
        label = _LABEL.match(line)
        if not label:
            return None
        closing, rest = label["marks"][::-1], line[label.end() :].strip()
        written, closed = label["name"], label["closed"]
        if closing.startswith("_") and written.endswith("_"):
            written, closed = written.rstrip("_"), "_"
        name = written if written in self.awaited else self.by_lower_case.get(written.lower())
        if name is None or name not in self.awaited:
            return None
        if closing and not closed:  # `**name:** value`, or `**name: value**`
            rest = rest[len(closing) :] if rest.startswith(closing) else rest.removesuffix(closing)
        return name, rest.strip()

    def _read_value(self, name: str, start: str, label_line: str, lines: deque[str]) -> None:
        value = [start]
        if _FENCE.match(start):
            lines.appendleft(value.pop())
        depth = _indent(label_line)
        takes_list = not start and not _LIST_ITEM.match(label_line)
        while _skip_blanks(lines):
            if _FENCE.match(lines[0]):
                value += _take_fenced(lines)
            elif _indent(lines[0]) > depth or (
                takes_list and _LIST_ITEM.match(lines[0]) and not self._field(lines[0])
            ):
                value.append(lines.popleft().strip())
            else:
                break
        if text := "\n".join(value).strip():
            self.values[name] = text
            self.awaited.remove(name)
        else:
            self.summary += 1


def _lines(text: str) -> list[str]:
    return re.split(r"\r\n?|\n", text.removeprefix("\N{BYTE ORDER MARK}"))


def _skip_blanks(lines: deque[str]) -> bool:
    """Drop the blank lines in front, and say whether a line is left."""
    while lines and not lines[0].strip():
        lines.popleft()
    return bool(lines)


def _take_fenced(lines: deque[str]) -> list[str]:
    """The block in front, with both its fences. One that is never closed ends in a blank."""
    block = [lines.popleft()]
    opening = block[0].lstrip()
    fence = opening[: len(opening) - len(opening.lstrip(opening[0]))]
    while lines:
        block.append(lines.popleft())
        marks = block[-1].strip()
        if marks.startswith(fence) and not marks.strip(fence[0]):
            return block
    return [*block, ""]


def _is_entry(line: str) -> bool:
    return bool(_indent(line) or _LIST_ITEM.match(line) or _BARE_PATH.match(line))


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))
