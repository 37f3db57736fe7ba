"""Revisions as snapshots, through git's plumbing, which writes to neither index nor files."""

import os
import re
import subprocess
from collections.abc import Container, Iterable, Mapping
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from budgetlint.core.errors import UsageError
from budgetlint.core.syntax.source import MAX_BYTES
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace
from budgetlint.survey.snapshot import Snapshot

# No program that a repository's config names is started.
_GIT = ("git", "--no-optional-locks", "-c", "core.fsmonitor=false")
# A partial clone fetches nothing. Unlike `protocol.allow`, no key of the user's config beats this.
_OFFLINE = {"GIT_ALLOW_PROTOCOL": "none"}
_LINK_MODE, _SUBMODULE_MODE = "120000", "160000"
_DEEPEN = (
    "This clone is shallow: run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`"
)


class TreeEntry(NamedTuple):
    mode: str
    blob: str


class Comparison(NamedTuple):
    before: Snapshot
    after: Snapshot
    changed: frozenset[str]
    """The names of the files that may differ."""
    labels: tuple[str, str]
    """What to call the two sides."""
    submodules: list[str]
    """Those that changed. Their files are in neither snapshot."""


class Repository(ExitStack):
    """A git repository. Its snapshots can be read until the `with` block ends."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.root = folder
        try:
            climb = self._ask("rev-parse", "--show-cdup")
        except FileNotFoundError:
            raise UsageError("git is not installed, and `budget diff` needs it") from None
        except UsageError as error:
            raise UsageError(f"{error}. `budget show` lists the budgets without git") from None
        self.root = Path(os.path.normpath(folder / climb.strip()))

    def compare(self, revisions: str, other: str | None = None) -> Comparison:
        """Compare what `git diff` would: one revision with the working tree, or two commits."""
        first, dots, second = (revisions, "..", other) if other else _split_range(revisions)
        start = self._commit(first)
        if not dots:
            return self._against_working_tree(start, first)
        end = self._commit(second)
        if dots == "...":
            start = self._merge_base(start, end, f"{quote(first)} and {quote(second)}")
        old, new = self._tree(start), self._tree(end)
        changed = frozenset(name for name, _ in old.items() ^ new.items())
        before, after = _Revision(self, _files(old), old), _Revision(self, _files(new), new)
        submodules = sorted(changed - before.names - after.names)
        return Comparison(before, after, changed, (first, second), submodules)

    def _against_working_tree(self, commit: str, label: str) -> Comparison:
        tree = self._tree(commit)
        changed = set(self._names("diff-index", "--name-only", "--no-renames", commit))
        changed.update(self._names("ls-files", "--others", "--exclude-standard"))
        present = {name for name in changed if _is_file_or_link(f"{self.root}/{name}")}
        # What has not changed is quicker to read from the disk, unless the checkout is sparse.
        sparse = {line[2:] for line in self._names("ls-files", "-t") if line.startswith("S ")}
        absent = {name for name in sparse if not _is_file_or_link(f"{self.root}/{name}")}
        from_git = self._index(absent) if absent else {}
        names = (_files(tree) - changed) | present | _files(from_git)
        changed |= sparse - absent  # git does not look at a file that is marked skip-worktree
        no_links = {name for name, entry in tree.items() if entry.mode != _LINK_MODE} - changed
        after = _Revision(self, names, from_git, no_links)
        from_git = {name: tree[name] for name in (changed | sparse) & tree.keys()}
        before = _CheckedOutRevision(self, _files(tree), from_git, no_links)
        submodules = sorted(
            name
            for name in changed - before.names - after.names
            if name in tree or os.path.exists(f"{self.root}/{name}/.git")
        )
        labels = (label, "the working tree")
        return Comparison(before, after, frozenset(changed), labels, submodules)

    def _commit(self, revision: str) -> str:
        try:
            # In two steps, since `:/TEXT` would take the suffix as part of its text.
            found = self._ask("rev-parse", "--verify", "--end-of-options", revision).strip()
            return self._ask("rev-parse", "--verify", f"{found}^{{commit}}").strip()
        except UsageError:
            remedy = _DEEPEN if self._is_shallow() else "Check its name, or fetch it"
            if revision == "HEAD":
                remedy = "Make the first commit, or run `budget show`"
            raise UsageError(f"git knows no revision {quote(revision)}. {remedy}") from None

    def _merge_base(self, one: str, other: str, names: str) -> str:
        try:
            return self._ask("merge-base", one, other).strip()
        except UsageError:
            remedy = _DEEPEN if self._is_shallow() else "Compare them with two dots, as in A..B"
            raise UsageError(f"{names} have no common commit. {remedy}") from None

    def _is_shallow(self) -> bool:
        return self._ask("rev-parse", "--is-shallow-repository").strip() == "true"

    def _tree(self, commit: str) -> dict[str, TreeEntry]:
        try:
            lines = self._names("ls-tree", "-r", commit)
        except UsageError:
            remedy = f"Clone without `--filter`, or fetch it with `git ls-tree -r {commit[:12]}`"
            raise UsageError(f"this clone lacks a commit's list of files. {remedy}") from None
        entries = {}
        for line in lines:
            details, _, name = line.partition("\t")
            mode, _, blob = details.split()
            entries[name] = TreeEntry(mode, blob)
        return entries

    def _index(self, names: set[str]) -> dict[str, TreeEntry]:
        staged = (line.partition("\t") for line in self._names("ls-files", "--stage"))
        return {name: TreeEntry(*entry.split()[:2]) for entry, _, name in staged if name in names}

    def _names(self, command: str, *arguments: str) -> list[str]:
        return self._ask(command, "-z", *arguments).split("\0")[:-1]

    def _ask(self, *arguments: str) -> str:
        done = subprocess.run(
            [*_GIT, *arguments], cwd=self.root, env=os.environ | _OFFLINE, capture_output=True
        )
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().split("\n")[0]
            raise UsageError(f"git says: {said.removeprefix('fatal: ').rstrip('.')}")
        return os.fsdecode(done.stdout)

    def has_crlf_on_disk(self, name: str) -> bool:
        """Whether every line of the working tree's file ends in CRLF."""
        if os.path.islink(self.root / name):
            return False
        try:
            text = Workspace().read(self.root / name).text
        except OSError:
            return False
        return 0 < text.count("\r\n") == text.count("\n")

    def read_blob(self, name: str, blob: str) -> bytes:
        """A blob's bytes, or only its start if it is larger than a checked file may be."""
        asking, answers = self._reader.stdin, self._reader.stdout
        assert asking and answers
        asking.write(f"{blob}\n".encode())
        asking.flush()
        header = answers.readline().split()
        if len(header) != 3:
            remedy = "Clone without `--filter`, or fetch the file with `git show`"
            raise UsageError(f"this clone lacks the older text of {quote(name)}. {remedy}")
        size = int(header[2])
        data = answers.read(min(size, MAX_BYTES + 1))
        for rest in range(size + 1 - len(data), 0, -MAX_BYTES):
            answers.read(min(rest, MAX_BYTES))
        return data

    @cached_property
    def _reader(self) -> "subprocess.Popen[bytes]":
        reader = subprocess.Popen(
            [*_GIT, "cat-file", "--batch"],
            cwd=self.root,
            env=os.environ | _OFFLINE,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        return self.enter_context(reader)


class _Revision(Snapshot):
    """A snapshot that reads some of its files from git, and the rest from the disk."""

    def __init__(
        self,
        repository: Repository,
        names: Iterable[str],
        from_git: Mapping[str, TreeEntry],
        no_links: Container[str] = (),
    ) -> None:
        """`no_links` are known to be regular files, which spares a look at the disk."""
        super().__init__(repository.root, names)
        self._repository = repository
        self._from_git = from_git
        self._no_links = no_links

    def link_target(self, name: str) -> str | None:
        if not (entry := self._from_git.get(name)):
            return None if name in self._no_links else super().link_target(name)
        is_link = entry.mode == _LINK_MODE
        return os.fsdecode(self._repository.read_blob(name, entry.blob)) if is_link else None

    def read_name(self, name: str) -> bytes:
        if entry := self._from_git.get(name):
            return self._blob(name, entry)
        return super().read_name(name)

    def _blob(self, name: str, entry: TreeEntry) -> bytes:
        return self._repository.read_blob(name, entry.blob)


class _CheckedOutRevision(_Revision):
    """A revision with the line ends of the working tree, where git may have converted them."""

    def _blob(self, name: str, entry: TreeEntry) -> bytes:
        data = super()._blob(name, entry)
        if b"\r" not in data and self._repository.has_crlf_on_disk(name):
            return data.replace(b"\n", b"\r\n")
        return data


def _split_range(typed: str) -> tuple[str, str, str]:
    """The two ends of a range, and the dots between them. A single revision has no dots."""
    if typed.startswith(":/"):  # a search in the commits' messages
        return typed, "", ""
    if against_parent := re.fullmatch(r"(.+)\^(?:!|-(\d*))", typed):
        commit, parent = against_parent.groups("")
        return f"{commit}^{parent}", "..", commit
    first, dots, second = re.split(r"(\.\.\.?|$)", typed, maxsplit=1)
    return first or "HEAD", dots, second or "HEAD"


def _files(tree: Mapping[str, TreeEntry]) -> set[str]:
    return {name for name, entry in tree.items() if entry.mode != _SUBMODULE_MODE}


def _is_file_or_link(path: str) -> bool:
    return os.path.isfile(path) or os.path.islink(path)
