"""The CLAUDE.md files, rules and imports that load at launch."""

import re
from collections.abc import Iterator
from pathlib import Path

from budgetlint.core.handshake import LoadedText
from budgetlint.core.syntax.gitignore import Patterns
from budgetlint.core.syntax.source import BOM, display_path
from budgetlint.core.workspace import absolute
from budgetlint.runtimes.claude_code.agents.frontmatter import body_start, frontmatter_of
from budgetlint.runtimes.claude_code.places import managed_folder
from budgetlint.runtimes.claude_code.reading import WorkspaceFiles
from budgetlint.runtimes.claude_code.settings.budget import ClaudeCodeBudget
from budgetlint.runtimes.claude_code.startup.limits import SKIPPED_ABOVE_BYTES
from budgetlint.runtimes.claude_code.startup.markdown import imports_in, loaded_text

_MOST_HOPS = 4
_WARNED_ABOVE_CHARS = 40_000
_HAS_PATHS = re.compile(r"""^paths[ \t]*:\s*(?:-\s+|\[\s*)?(?!\w+:)["']?[^\s\]"'#]""", re.M)


class LoadedInstructions:
    def __init__(
        self, session: ClaudeCodeBudget, start: Path, *, managed_only: bool = False
    ) -> None:
        self.loaded: list[LoadedText] = []
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self._files = WorkspaceFiles(session.workspace)
        self._seen: set[Path] = set()
        self._is_shared = session.workspace.repository_only
        self._root = Path(self._files.project_folders(str(start))[-1])
        settings = session.settings()
        if settings["env.CLAUDE_CODE_DISABLE_CLAUDE_MDS"].value:
            self.notes.append("CLAUDE_CODE_DISABLE_CLAUDE_MDS turns every CLAUDE.md off")
            return
        self._excludes: list[str] = []
        if not self._is_shared:
            self._load("instructions", Path(managed_folder(), "CLAUDE.md"))
        self._excludes = settings["claudeMdExcludes"].value or []
        for role, path in () if managed_only else self._candidates(start):
            self._load(role, path)

    def _candidates(self, start: Path) -> Iterator[tuple[str, Path]]:
        user_folder = self._files.user_folder
        if user_folder:
            yield "instructions", absolute(user_folder) / "CLAUDE.md"
            yield from self._rules(absolute(user_folder))
        folders = [*reversed(start.parents), start]
        if self._is_shared:
            folders = [folder for folder in folders if folder.is_relative_to(self._root)]
        names = ["CLAUDE.md", ".claude/CLAUDE.md"] + ["CLAUDE.local.md"] * (not self._is_shared)
        own = [
            path
            for path in (folder / name for folder in folders for name in names)
            if str(path.parent) != user_folder and self._files.workspace.is_file(path)
        ]
        for path in own or [folder / "AGENTS.md" for folder in folders]:
            yield "instructions", path
        for folder in folders:
            yield from self._rules(folder / ".claude")

    def _rules(self, claude_folder: Path) -> Iterator[tuple[str, Path]]:
        """The rules that load at the start. One with `paths` waits until a file matches them."""
        for path in self._files.markdown_under(str(claude_folder / "rules")):
            if not _HAS_PATHS.search(frontmatter_of(self._files.text(path))):
                yield "rule", Path(path)

    def _load(self, role: str, path: Path, hops: int = 0) -> None:
        text = self._files.text(str(path)).removeprefix(BOM)
        if not text.strip() or (real := self._files.workspace.real_path(path)) in self._seen:
            return
        if hops > _MOST_HOPS:
            self.warnings.append(
                f"{display_path(path)} is not loaded: imports go only {_MOST_HOPS} hops deep"
            )
            return
        self._seen.add(real)
        if any(_matches(glob, path) for glob in self._excludes):
            self.notes.append(f"claudeMdExcludes leaves out {display_path(path)}")
            return
        if len(text.encode()) > SKIPPED_ABOVE_BYTES:
            self.loaded.append(LoadedText(role, path, 0, "all of it, since it is over 4 MiB"))
            return
        text = loaded_text(text, body_start(text) if role == "rule" else 0)
        self.loaded.append(LoadedText(role, path, len(text.encode())))
        if len(text) > _WARNED_ABOVE_CHARS:
            self.warnings.append(
                f"{display_path(path)} has {len(text):,} characters. With a 200K window, Claude "
                f"Code warns above {_WARNED_ABOVE_CHARS:,}, and loads it whole"
            )
        for written in imports_in(text):
            if target := self._imported(written, path):
                self._load("import", target, hops + 1)

    def _imported(self, written: str, importer: Path) -> Path | None:
        if written.startswith("~/"):
            return absolute(Path(self._files.home, written[2:])) if self._files.home else None
        path = absolute(importer.parent / written)
        return path if not self._is_shared or path.is_relative_to(self._root) else None


def _matches(glob: str, path: Path) -> bool:
    """Whether the glob matches the absolute path, from its start."""
    return Patterns(["/" + glob.lstrip("/")]).cover(path.as_posix().lstrip("/"))
