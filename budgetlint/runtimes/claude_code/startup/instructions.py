"""The CLAUDE.md files, rules and imports that load at the start."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from budgetlint.core import rules
from budgetlint.core.findings import Finding
from budgetlint.core.handshake import LoadedText, start_problem
from budgetlint.core.output.tokens import utf16_length
from budgetlint.core.syntax import globs
from budgetlint.core.syntax.source import Source, Span, display_path
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace, absolute
from budgetlint.runtimes.claude_code.places import main_checkout
from budgetlint.runtimes.claude_code.reading import WorkspaceFiles
from budgetlint.runtimes.claude_code.settings.budget import checked_budget
from budgetlint.runtimes.claude_code.startup.limits import (
    SKIPPED_ABOVE_BYTES,
    WARNED_WITH_1M,
    WARNED_WITH_200K,
)
from budgetlint.runtimes.claude_code.startup.markdown import (
    fields_of,
    imports_in,
    loaded_text,
    waits_for_paths,
)
from budgetlint.runtimes.claude_code.startup.session import SessionSettings

_MOST_HOPS = 4
_TEXT_EXTENSIONS = """
    md txt text json yaml yml toml xml csv html htm css scss sass less js ts tsx jsx mjs cjs mts
    cts py pyi pyw rb erb rake go rs java kt kts scala c cpp cc cxx h hpp hxx cs swift sh bash zsh
    fish ps1 bat cmd env ini cfg conf config properties sql graphql gql proto vue svelte astro ejs
    hbs pug jade php pl pm lua r dart ex exs erl hrl clj cljs cljc edn hs lhs elm ml mli f f90 f95
    for cmake make makefile gradle sbt rst adoc asciidoc org tex latex lock log diff patch
"""
_IMPORTED_SUFFIXES = frozenset({"", *(f".{each}" for each in _TEXT_EXTENSIONS.split())})

_Owner = Literal["managed", "user", "project"]


class LoadedInstructions:
    """Loads the files of instructions in Claude Code's order, each once."""

    def __init__(
        self,
        settings: SessionSettings,
        start: Path,
        files: WorkspaceFiles,
        *,
        may_leave_start: bool = False,
        managed_only: bool = False,
    ) -> None:
        """`may_leave_start`: the user has approved imports from outside the start folder."""
        self.loaded: list[LoadedText] = []
        self.notes: list[str] = []
        self.problems: list[Finding] = []
        self._settings, self._files, self._workspace = settings, files, files.workspace
        self._start, self._may_leave_start = start, may_leave_start
        self._root = Path(files.project_folders(str(start))[-1])
        self._seen: set[Path] = set()
        self._sent: set[Path] = set()
        if settings.switch("CLAUDE_CODE_DISABLE_CLAUDE_MDS"):
            self.notes.append("CLAUDE_CODE_DISABLE_CLAUDE_MDS turns off CLAUDE.md and memory")
            return
        if files.managed_folder:
            self._load(Path(files.managed_folder, "CLAUDE.md"), "managed")
            self._load_rules(Path(files.managed_folder, ".claude"), "managed")
        if managed_only:
            return
        if files.user_folder:
            self._load(absolute(files.user_folder) / "CLAUDE.md", "user")
            self._load_rules(absolute(files.user_folder), "user")
        self._load_project()
        self._check_sizes()

    def _load_project(self) -> None:
        folders = [*reversed(self._start.parents), self._start]
        names = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"]
        if self._workspace.repository_only:
            folders = [folder for folder in folders if folder.is_relative_to(self._root)]
            names.pop()
        # A worktree inside its main checkout has its own copy of each shared file.
        main = Path(main_checkout(str(self._root), self._workspace))
        copied = [each for each in self._root.parents if each.is_relative_to(main)]
        users_own = self._files.user_folder and absolute(self._files.user_folder) / "CLAUDE.md"
        has_claude_md = False
        for folder in folders:
            for name in ["CLAUDE.local.md"] if folder in copied else names:
                if folder / name != users_own:
                    has_claude_md |= self._load(folder / name, "project")
            if folder not in copied:
                self._load_rules(folder / ".claude", "project")
        self._seen.clear()  # AGENTS.md may import what a rule has held back
        for folder in () if has_claude_md else (each for each in folders if each not in copied):
            self._load(folder / "AGENTS.md", "project")
            self._load(folder / ".claude/AGENTS.md", "project")

    def _load_rules(self, claude_folder: Path, owner: _Owner) -> None:
        real_folder = self._workspace.real_path(claude_folder)
        for path in self._workspace.files_under(claude_folder / "rules", ".md"):
            real = self._workspace.real_path(path)
            if real == real_folder / path.relative_to(claude_folder) or self._allows(real, owner):
                self._load(path, owner, is_rule=True)
            else:
                self._note_outside(path)

    def _load(self, path: Path, owner: _Owner, *, is_rule: bool = False, hops: int = 0) -> bool:
        """Load a file and its imports. Return whether it has any text."""
        source = Source(path, self._files.text(str(path)))
        if not source.text or (real := self._workspace.real_path(path)) in self._seen:
            return bool(source.text) and real in self._sent
        excludes = self._settings.get("claudeMdExcludes") if owner != "managed" else ()
        names = (path, real) if is_rule and not hops else (path,)
        if any(globs.matches(glob, each.as_posix()) for glob in excludes for each in names):
            self.notes.append(f"claudeMdExcludes leaves out {display_path(path)}")
            return False
        self._seen.add(real)
        role = "import" if hops else "rule" if is_rule else "instructions"
        if len(source.text.encode(errors="replace")) > SKIPPED_ABOVE_BYTES:
            self.loaded.append(LoadedText(role, path, "", "all of it, since it is over 4 MiB"))
            if not path.name.startswith("CLAUDE."):  # those have a check of their own
                self._report(source, "Claude Code skips a file that is over 4 MiB", "Shorten it")
            return False
        if not (text := loaded_text(source.text)):
            return False
        if real not in self._sent and not (is_rule and waits_for_paths(fields_of(source.text))):
            self.loaded.append(LoadedText(role, path, text))
            self._sent.add(real)
        folder, real_root = real.parent, self._workspace.real_path(self._root)
        if folder.is_relative_to(real_root):
            folder = self._root / folder.relative_to(real_root)
        for written in imports_in(source.text, lambda each: bool(self._target(each, folder))):
            target = self._target(written, folder)
            if target and self._imports(source, written, target, owner, hops):
                self._load(target, owner, is_rule=is_rule, hops=hops + 1)
        return True

    def _target(self, written: str, folder: Path) -> Path | None:
        """Return the file that an import names, if there is one that we may read."""
        if written.endswith("/") and written.startswith(("/", "~/")):
            return None
        if written.startswith("~/"):
            path = self._workspace.home and absolute(self._workspace.home / written[2:])
        else:
            path = absolute(folder / written)
        if not path or (self._workspace.repository_only and not self._is_in(path, self._root)):
            return None
        return path if self._workspace.is_file(path) else None

    def _imports(self, source: Source, written: str, path: Path, owner: _Owner, hops: int) -> bool:
        """Return whether Claude Code follows an import. If not, record why."""
        real = self._workspace.real_path(path)
        if real in self._seen:
            return False
        lost = f"Claude Code does not load {quote('@' + written)}"
        if not self._allows(real, owner):
            self._note_outside(path)
        elif path.suffix.lower() not in _IMPORTED_SUFFIXES:
            text = self._files.text(str(path))
            if text and "\0" not in text and "\ufffd" not in text and path.suffix != ".svg":
                problem = f"{lost}: it imports no {quote(path.suffix)} file"
                remedy = "Rename the file to `.md` or `.txt`, or remove the `@`"
                self._report(source, problem, remedy, written)
        elif hops == _MOST_HOPS:
            problem = f"{lost}: imports go only {_MOST_HOPS} files deep"
            self._report(source, problem, "Import it from a file nearer the top", written)
        else:
            return True
        return False

    def _allows(self, real: Path, owner: _Owner) -> bool:
        return owner == "user" or self._may_leave_start or self._is_in(real, self._start)

    def _is_in(self, path: Path, folder: Path) -> bool:
        return path.is_relative_to(folder) or path.is_relative_to(self._workspace.real_path(folder))

    def _note_outside(self, path: Path) -> None:
        self.notes.append(
            f"{display_path(path)} is not counted: it leads out of the start folder, so Claude "
            "Code loads it only after the user approves"
        )

    def _report(self, source: Source, problem: str, remedy: str, written: str = "") -> None:
        offset = max(source.text.find(f"@{written}"), 0) if written else 0
        identity = [self._name_of(source.path), written]
        finding = start_problem(
            rules.TEXT_CUT,
            source,
            problem,
            remedy,
            subject="import",
            identity=identity,
            offset=offset,
        )
        self.problems.append(finding)

    def _check_sizes(self) -> None:
        # Where the settings name no model, a teammate may well use one with the smaller window.
        is_large = self._settings.model and self._settings.window_tokens > 200_000
        in_one, in_all = WARNED_WITH_1M if is_large else WARNED_WITH_200K
        window = "" if self._settings.model else " on a model with a 200K window"
        lengths = {text.path: utf16_length(text.text) for text in self.loaded if text.path}
        over = [(path, "{} has", size, in_one) for path, size in lengths.items() if size > in_one]
        if not over and (total := sum(lengths.values())) > in_all:
            largest = max(lengths, key=lengths.__getitem__)
            over = [(largest, "{} and the other instructions have", total, in_all)]
        for path, subject, length, limit in over:
            problem = (
                f"{subject.format(quote(path.name))} {length:,} characters, all sent with every "
                f"request. Claude Code warns above {limit:,}{window}"
            )
            remedy = "Move what only some tasks need to skills, or to rules with `paths`"
            source = Source(path, self._files.text(str(path)))
            identity = [self._name_of(path)] if limit == in_one else []
            finding = start_problem(
                rules.LARGE_START,
                source,
                problem,
                remedy,
                subject="instructions",
                identity=identity,
                amount=length,
            )
            self.problems.append(finding)

    def _name_of(self, path: Path) -> str:
        return (
            path.relative_to(self._root) if path.is_relative_to(self._root) else path
        ).as_posix()


def check_size(source: Source, workspace: Workspace) -> Iterator[Finding]:
    """Report a CLAUDE.md that is too large for a session that starts in the file's own folder."""
    folder, workspace = source.path.parent, workspace.without_user_config
    start = folder.parent if folder.name == ".claude" else folder
    settings = SessionSettings.of(checked_budget(start, workspace))
    for found in LoadedInstructions(settings, start, WorkspaceFiles(workspace)).problems:
        if found.rule == rules.LARGE_START.name and found.span.source.path == source.path:
            yield found._replace(span=Span(source, 0, source.line_end(0)))
