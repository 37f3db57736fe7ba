"""What a Gemini CLI session starts with: above all, instructions and their imports."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from budgetlint.core import rules
from budgetlint.core.findings import Finding
from budgetlint.core.handshake import Handshake, LoadedText, start_problem
from budgetlint.core.skills import REMEDIES
from budgetlint.core.syntax.source import display_path
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace, absolute, up_to_root
from budgetlint.runtimes.gemini import listings
from budgetlint.runtimes.gemini.budget import GeminiBudget
from budgetlint.runtimes.gemini.javascript import WHITESPACE
from budgetlint.runtimes.gemini.places import INSTRUCTIONS, user_folder
from budgetlint.runtimes.gemini.settings_file import expand

_CODE = re.compile(r"(`{1,16}).*?\1", re.S)
_IMPORT = re.compile(r"(?<![^ \t\r\n])@([./A-Za-z][^ \t\r\n\0]*+)")
_MOST_HOPS, _MOST_IMPORTS = 5, 10_000


def handshake_of(budget: GeminiBudget) -> Handshake:
    workspace, user = budget.workspace, user_folder(budget.workspace)
    real = workspace.real_path
    names = [*_texts(budget, budget.written("context", "fileName")[-1:]), INSTRUCTIONS]
    markers = _texts(budget, budget.written("context", "memoryBoundaryMarkers")[-1:] or [".git"])
    is_flat = _texts(budget, budget.written("context", "importFormat")[-1:]) == ["flat"]

    found = [("user instructions", user / name) for name in names] if user else []
    for folder in _project_folders(budget, markers) if budget.state.is_trusted else ():
        found += [("instructions", folder / name) for name in names]
    if user:
        memory = budget.state.temporary_folder / "memory"
        own = ["MEMORY.md"] if workspace.is_file(memory / "MEMORY.md") else names
        found += [("memory", memory / name) for name in own]

    loaded, warnings, problems = [], [], dict[Path, Finding]()
    for role, path in {real(path): (role, path) for role, path in reversed(found)}.values():
        if _may_read(path, budget) and (text := workspace.read(path).text.strip(WHITESPACE)):
            loaded.append(LoadedText(role, path, text))
            imports = _Imports(
                workspace, _up_to_marker(path.parent, markers, workspace)[-1], is_flat
            )
            imports.follow([path])
            loaded += imports.loaded()
            warnings += imports.warnings
            problems |= imports.too_deep
    notes = (
        []
        if budget.state.is_trusted
        else ["the folder is not trusted, so its files are not loaded"]
    )
    others = budget.folder / "AGENTS.md"
    is_loaded = any(text.path and real(text.path) == real(others) for text in loaded)
    if others.name not in names and workspace.is_file(others) and not is_loaded:
        notes.append("AGENTS.md is not loaded, since `context.fileName` does not name it")
    skills, dropped = listings.skill_listing(budget)
    return Handshake(
        [*loaded, *skills, *listings.agent_listing(budget)],
        budget.token_estimator,
        notes=notes,
        cautions=warnings,
        problems=[*problems.values(), *dropped],
        remedies=REMEDIES | {"import": "Shorten it. If only some tasks need it, remove the `@`"},
        servers=listings.servers(budget),
        others=list(listings.hooks(budget)),
    )


def _texts(budget: GeminiBudget, values: Sequence[object]) -> list[str]:
    """The texts in settings that each hold one text or a list of them."""
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    texts = (expand(item, budget.state.variable).strip() for item in items if isinstance(item, str))
    return [text for text in texts if text and text.isprintable()]


def _project_folders(budget: GeminiBudget, markers: Sequence[str]) -> Iterator[Path]:
    """Up to the project's root, from the working folder and from each that is included."""
    user = user_folder(budget.workspace)
    for name in [".", *_texts(budget, budget.written("context", "includeDirectories"))]:
        if user and Path(name).parts[:1] == ("~",):
            name = str(user.parent) + name[1:]
        start = absolute(budget.folder / name)
        if budget.workspace.children(start):
            yield from _up_to_marker(start, markers, budget.workspace)


def _up_to_marker(start: Path, markers: Sequence[str], workspace: Workspace) -> list[Path]:
    repository = workspace.repository_of(start) if ".git" in markers else None

    def is_root(folder: Path) -> bool:
        return folder == repository or not set(markers).isdisjoint(workspace.children(folder))

    return up_to_root(start, is_root) or [start]


def _may_read(path: Path, budget: GeminiBudget) -> bool:
    """Whether the file can be read. Under `repository_only`, it must be in the repository."""
    top = budget.workspace.repository_of(budget.folder) or budget.folder
    is_outside = budget.workspace.repository_only and not absolute(path).is_relative_to(top)
    return not is_outside and budget.workspace.is_file(path)


class _Imports:
    """The texts that one file's `@path` lines bring in. Unless flat, each mention counts."""

    def __init__(self, workspace: Workspace, root: Path, is_flat: bool) -> None:
        self._mentions: Counter[Path] = Counter()
        self.warnings: list[str] = []
        self.too_deep: dict[Path, Finding] = {}
        self._workspace, self._root, self._is_flat = workspace, workspace.real_path(root), is_flat
        self._followed = 0

    def follow(self, importers: list[Path]) -> None:
        """From the last of these files, which were each imported by the one before."""
        pending = [importers]
        while pending and self._followed < _MOST_IMPORTS:
            chain = pending.pop()
            for path in self._named_in(chain[-1]):
                self._followed += 1
                if path in (self._mentions if self._is_flat else chain[1:]):
                    continue
                if not self._workspace.real_path(path).is_relative_to(self._root):
                    self.warnings.append(
                        f"{display_path(path)} is not loaded: it is outside the project"
                    )
                elif len(chain) > _MOST_HOPS and not self._is_flat:
                    self._report_too_deep(chain[-1], path)
                else:
                    self._mentions[path] += 1
                    pending.append([*chain[:_MOST_HOPS], path])
        if pending:
            self.warnings.append(f"imports past the first {_MOST_IMPORTS:,} are not counted")

    def loaded(self) -> Iterator[LoadedText]:
        for path, times in self._mentions.items():
            text = self._workspace.read(path).text
            if text := text.strip(WHITESPACE) if self._is_flat else text:
                yield LoadedText("import", path, text, times=times)

    def _named_in(self, path: Path) -> list[Path]:
        def find() -> list[Path]:
            text = self._workspace.read(path).text
            prose = _CODE.sub(lambda code: code[0].replace("@", "_"), text)
            named = (
                absolute(path.parent / name) for name in _IMPORT.findall(prose)[:_MOST_IMPORTS]
            )
            return list(filter(self._workspace.is_file, named))

        return self._workspace.remember((_Imports, path), find)

    def _report_too_deep(self, importer: Path, path: Path) -> None:
        source = self._workspace.read(importer)
        self.too_deep[path] = start_problem(
            rules.TEXT_CUT,
            source,
            f"Gemini CLI does not load {quote(path.name)}: imports go only {_MOST_HOPS} hops deep",
            "Import it from a file nearer the top",
            subject="import",
            identity=[importer.name, path.name],
            offset=source.line_start(max(source.text.find(path.name), 0)),
        )
