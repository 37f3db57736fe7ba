"""Chat messages from a file: JSON, JSON Lines, or a runtime's transcript."""

import codecs
import itertools
import json
from collections.abc import Iterator
from typing import IO, Any

from budgetlint.core.console import tell
from budgetlint.core.errors import BudgetError
from budgetlint.core.wording import count

_FORMS = 'give a JSON list of {"role", "content"} objects or a session\'s transcript, in UTF-8'


def read_messages(stream: IO[bytes], name: str) -> list[Any]:
    opening = []
    for line in stream:
        opening.append(line)
        if line.strip():
            break
    lines = itertools.chain(opening, stream)
    first_line = b"".join(opening).removeprefix(codecs.BOM_UTF8).strip()
    first = _object_in(first_line) if first_line.endswith(b"}") else None
    if first and "role" in first:
        return [
            _parse(line.rstrip(), name, number)
            for number, line in enumerate(lines, 1)
            if line.strip()
        ]
    # Where its first line is corrupt, only the name tells a transcript.
    is_named_so = name.lower().endswith(".jsonl") and not first_line.startswith(b"[")
    if "messages" not in first if first else is_named_so:
        return _conversation(lines, name)
    parsed = _parse(b"".join(lines), name, 1)
    listed = parsed.get("messages") if isinstance(parsed, dict) else parsed
    if not isinstance(listed, list):
        raise BudgetError(f"{name} contains no list of messages: {_FORMS}")
    if isinstance(parsed, dict) and parsed.get("system"):
        tell("note", f"{name}: its `system` is not counted; make it a message with that role")
    return listed


def _conversation(lines: Iterator[bytes], name: str) -> list[Any]:
    from budgetlint.core.transcripts import Skipped
    from budgetlint.runtimes.registry import transcript_format_of

    opening, lines = itertools.tee(lines)
    written_as, skipped = transcript_format_of(opening), Skipped()
    del opening  # or every line is kept for it
    messages = written_as.conversation(lines, skipped) if written_as else []
    if not messages:
        raise BudgetError(f"{name} contains no conversation: {_FORMS}")
    if skipped.corrupt_lines:
        tell("note", f"{name}: skipped {count(skipped.corrupt_lines, 'corrupt line')}")
    return messages


def _object_in(line: bytes) -> dict[str, Any] | None:
    try:
        record = json.loads(line)
    except ValueError:
        return None
    return record if isinstance(record, dict) else None


def _parse(data: bytes, name: str, first_line: int) -> Any:
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        place = f"{name}:{first_line + error.lineno - 1}:{error.colno}"
        raise BudgetError(f"{place}: this is not valid JSON ({error.msg}): {_FORMS}") from None
    except UnicodeDecodeError:
        raise BudgetError(f"{name} is not UTF-8 text: save it as UTF-8") from None
    except ValueError as error:
        raise BudgetError(f"{name} cannot be read ({error}): {_FORMS}") from None
