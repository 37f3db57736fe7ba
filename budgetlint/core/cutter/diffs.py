"""Focus on a unified diff: every file is named, and a hunk is kept whole, under its headers."""

import re
import sys
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence

from budgetlint.core.cutter.kept import Kept
from budgetlint.core.cutter.pieces import Piece, Place, Reader
from budgetlint.core.output.output import Output
from budgetlint.core.output.plain_text import plain_text
from budgetlint.core.output.scan import line_blocks
from budgetlint.core.wording import count

_LEAST_ROOM = 200
_PEEK = 16 * 1024
_MOST_SECTIONS = 50_000
_LONGEST_COMMIT_HEADER = 400
_OPENING = re.compile(
    rb"diff -|Index: |Only in |--- .*\n\+\+\+ "
    rb"|(?:commit |From |changeset: +\d+:)?[0-9a-f]{7,}\b(?s:.*)\ndiff -"
    rb"| \S.* \| +(?:\d+ [-+]*|Bin .*)\r?\n"  # --stat
)
_DIFF_LINE = re.compile(
    rb"\r?$|[ +\\-]|index |Binary |Only in |rename |copy |new mode |\d+\.\d+\.\S+"
)
_HEADER = re.compile(
    rb"""\n(?:\x1b\[[\d;]*m)*
         (?: (?P<hunk>@@+\ -\d) | diff\ -
           | (?P<commit>(?:commit\ |From\ |changeset:\ +\d+:)[0-9a-f]{7,}\b
                       | [0-9a-f]{7,64}[\ \x1b])                       # git log --oneline
           | (?P<names>---\ [^\n]*\n(?:\x1b\[[\d;]*m)*\+\+\+\ ) )""",
    re.VERBOSE,
)
_NAME = re.compile(
    rb'diff --git "?a/.* "?b/(.*?)"?$|diff .* (\S+)$|--- .*\n\+\+\+ (?:b/)?([^\t\n]*)'
)


class _File:
    """A file's part of the diff or, without a name, a commit's message."""

    def __init__(self, name: str, start: Place, commit: "_File | None" = None) -> None:
        self.name, self.start = name, start
        self.commit = commit
        """The message that this file stands under."""
        self.header_stop: int | None = None
        self.hunks: list[tuple[Place, int]] = []
        """Where each starts and stops."""
        self.is_shown = False


def is_diff(output: Output) -> bool:
    """Whether it starts and ends as one. A log that only starts with a diff is a log."""
    if not _OPENING.match(plain_text(output.read(0, _PEEK))):
        return False
    end = plain_text(output.read(max(0, output.size - _PEEK))).rstrip()
    headers = list(_HEADER.finditer(end))
    lines = end[headers[-1].end() if headers else 0 :].split(b"\n")[1:]
    # All that follows the last hunk counts, since a stack trace's last line is indented too.
    ending = lines[-1:] if headers and not headers[-1]["hunk"] else lines
    return all(map(_DIFF_LINE.match, ending))


def keep_diff(kept: Kept, wanted: Sequence[Piece] = ()) -> str:
    """Keep hunks from each file, and first those that hold a wanted line.

    Returns the notice that names the rest, or "" if there is no room.
    """
    if kept.bytes_left < _LEAST_ROOM or kept.lines_left < 4:
        return ""
    files, unread = _files(kept.reader)
    names = dict.fromkeys(file.name for file in files if file.name)
    if not names:
        return ""
    opening = f"[This diff of {count(len(names) + unread, 'file')} is cut."
    # The names come first. If all of them fit, a file that is shown gives back its name's room.
    notice = _notice(opening, names, unread, kept.bytes_left * 9 // 10)
    all_named = not unread and notice == _notice(opening, names, 0, sys.maxsize)
    reserved = len(notice.encode())
    kept.reserve(reserved + 1, 1)
    for file, start, stop in _in_turns(files, [piece.start.offset for piece in wanted]):
        refund = len(file.name.encode()) + 2 if all_named and file.name in names else 0
        kept.reserve(-refund)
        if _add(kept, file, start, stop):
            names.pop(file.name, None)
            reserved -= refund
        else:
            kept.reserve(refund)
    if not any(file.is_shown and file.name and file.hunks for file in files):
        _keep_start(kept)
    return _notice(opening, names, unread, reserved + kept.bytes_left)


def _sections(reader: Reader) -> Iterator[tuple[str, Place]]:
    line = 1
    for origin, block in line_blocks(reader.output, range(reader.end.offset)):
        counted = 0
        lead = b"\n" if reader.place(origin, line).starts_line else b" "
        for header in _HEADER.finditer(lead + block):
            line += block.count(b"\n", counted, header.start())
            counted = header.start()
            yield header.lastgroup or "diff", Place(origin + counted, line)
        line += block.count(b"\n", counted)
    yield "commit", reader.end


def _files(reader: Reader) -> tuple[list[_File], int]:
    """The first files, and how many more there are."""
    files: list[_File] = []
    total = sections = 0
    previous, hunk, commit = "commit", None, None
    for kind, place in _sections(reader):
        if kind == "names" and previous == "diff":  # still the header that `diff` began
            continue
        previous = kind
        total += kind in ("diff", "names")
        if hunk:
            files[-1].hunks.append((hunk, place.offset))
        elif files and files[-1].header_stop is None:
            files[-1].header_stop = place.offset
        hunk, sections = None, sections + 1
        if kind == "hunk":
            hunk = place if files and sections < _MOST_SECTIONS else None
        elif sections < _MOST_SECTIONS and place != reader.end:
            if kind == "commit":
                files.append(commit := _File("", place))
            else:
                files.append(_File(_name(reader, place), place, commit))
    for file in files:
        if not file.name:
            _split_long_message(reader, file)
    return files, total - sum(bool(file.name) for file in files)


def _split_long_message(reader: Reader, commit: _File) -> None:
    """Leave a commit only its first lines as a header, since each of its hunks pays for that."""
    stop, reach = commit.header_stop or 0, commit.start.offset + _LONGEST_COMMIT_HEADER
    if reach < stop:
        split = reader.output.before_newlines(1, commit.start.offset, reach)
        if split > commit.start.offset:
            commit.header_stop = split
            commit.hunks.insert(0, (reader.piece(commit.start, split).stop, stop))


def _name(reader: Reader, place: Place) -> str:
    header = plain_text(reader.output.read(place.offset, place.offset + 2048)).replace(b"\r", b"")
    first_line = header.partition(b"\n")[0]
    match = _NAME.match(header if header.startswith(b"---") else first_line)
    return (match[match.lastindex or 0] if match else first_line).decode(errors="replace")


def _in_turns(files: list[_File], wanted: list[int]) -> list[tuple[_File, Place, int]]:
    """The first hunk of every file, then the second, and so on. Small ones go first in a turn.

    Before them all go the hunks that hold a wanted offset, and the first commit's message.
    """
    turns = []
    for number, file in enumerate(files):
        for turn, (start, stop) in enumerate(file.hunks or [(file.start, file.header_stop or 0)]):
            size = stop - start.offset
            if bisect_left(wanted, start.offset) < bisect_left(wanted, stop):
                turn = -1
            elif not file.name:
                turn, size = min(number, 1), 0
            turns.append((turn, size, number, start, stop))
    return [(files[number], start, stop) for _, _, number, start, stop in sorted(turns)]


def _add(kept: Kept, file: _File, start: Place, stop: int) -> bool:
    """Keep a hunk together with the headers of its file and its commit, or not at all."""
    owners = [owner for owner in (file.commit, file) if owner and not owner.is_shown]
    spans = [(owner.start, owner.header_stop or 0) for owner in owners]
    if start != file.start:
        spans.append((start, stop))
    if sum(end - place.offset for place, end in spans) > 2 * kept.bytes_left:
        return False  # not even if half of it is colour codes
    if not kept.add_all([kept.reader.piece(*span) for span in spans]):
        return False
    for owner in owners:
        owner.is_shown = True
    return True


def _keep_start(kept: Kept) -> None:
    """Keep the start of the diff, for when no hunk fits whole."""
    while gaps := kept.gaps():
        start, stop = gaps[0]
        if not kept.add(kept.reader.after(start, stop.offset, kept.bytes_left)):
            return


def _notice(opening: str, names: Collection[str], unread: int, most: int) -> str:
    if not names and not unread:
        return f"{opening}]"
    whole = f"{opening} Not shown: {', '.join(names)}]"
    if len(whole.encode()) <= most and not unread:
        return whole
    left = most - len(f"{opening} Not shown: {len(names) + unread:,} more]")
    listed = [name for name in names if (left := left - len(name.encode()) - 2) >= 0]
    more = f"{len(names) - len(listed) + unread:,} more"
    return f"{opening} Not shown: {', '.join([*listed, more])}]"
