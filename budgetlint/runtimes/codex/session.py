"""A Codex session in one folder: which config files apply, and which folders are trusted."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from budgetlint.core.budget import Selection
from budgetlint.core.budget_spec import Place, read_places
from budgetlint.core.config.config_file import written_in
from budgetlint.core.config.layers import Setting, defaults, stack
from budgetlint.core.errors import UsageError
from budgetlint.core.syntax.source import Source
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace, absolute
from budgetlint.runtimes.codex import places
from budgetlint.runtimes.codex.config_file import MARKERS, REFUSES, SCHEMA, CodexFile
from budgetlint.runtimes.codex.models import BUNDLED, Model, parse_catalog


class Session:
    """One session. With `trusted`, the project's files apply whatever the user's file says."""

    def __init__(self, selection: Selection, workspace: Workspace, *, trusted: bool) -> None:
        self.workspace, self._source = workspace, selection.source
        self._trusts_all = trusted or workspace.trusts_project
        self.home = places.codex_home(workspace)
        self.folder = absolute(selection.folder)
        self.profile = selection.flags.get("profile")
        if self.profile and not re.fullmatch(r"[A-Za-z0-9_-]+", self.profile):
            raise UsageError(f"--profile takes a name such as `work`, not {quote(self.profile)}")
        if path := selection.source and selection.source.path:
            if path.parent == self.home and path.name != places.CONFIG:
                self.profile = path.name.removesuffix(places.PROFILE_SUFFIX)
            elif path.parent != self.home and path.parent.name == places.FOLDER:
                self.folder = path.parent.parent
        if selection.scope == "profile" and not self.profile:
            raise UsageError("--scope profile needs --profile NAME")
        self._catalogs: dict[Path, Sequence[Model]] = {}

    def read(self, source: Source, scope: str) -> CodexFile:
        """Parse a config file, unless that was done to find the project's root and trust."""
        parsed = (file for file in self._own_files if file.path == source.path)
        return next(parsed, None) or CodexFile(source, scope)

    def notes(self) -> Iterator[str]:
        is_chosen = self.workspace.environ.get("CODEX_HOME")
        if self.home and is_chosen and not places.exists(self.home, self.workspace):
            yield f"CODEX_HOME does not name a folder, so {REFUSES.text}"
        if self.profile and "profile" not in {file.scope for file in self._own_files}:
            name = self.profile + places.PROFILE_SUFFIX
            yield f"there is no {name} in Codex's home, and Codex does not say so"

    def places(self) -> Iterator[Place]:
        yield from self._own_places()
        layers = [file.layer for file in self._own_files]
        markers = stack(defaults(SCHEMA.leaves), *layers)[MARKERS].value
        folders = places.project_folders(self.folder, markers, self.workspace)
        for folder in folders:
            if folder / places.FOLDER != self.home:
                path = folder / places.FOLDER / places.CONFIG
                yield Place("project", path, self._distrust(folder, folders[0]))
        if not self.workspace.repository_only:
            yield Place("managed", places.MANAGED)

    def _own_places(self) -> Iterator[Place]:
        if not self.workspace.repository_only:
            yield Place("system", places.SYSTEM / places.CONFIG)
        if self.home:
            yield Place("user", self.home / places.CONFIG)
        if self.home and self.profile:
            yield Place("profile", self.home / (self.profile + places.PROFILE_SUFFIX))

    @cached_property
    def _own_files(self) -> list[CodexFile]:
        """The system's, user's and profile's files. Only these set the project's root and trust."""
        own, source = list(self._own_places()), self._source
        is_own = source and any(place.path == source.path for place in own)
        return read_places(own, source if is_own else None, self.workspace, CodexFile)

    def _trust(self, *folders: Path) -> str | None:
        """Return the trust level of the first folder that has one, or else of the repository."""
        repository = places.repository_of(self.folder, self.workspace)
        names = (str(self.workspace.real_path(each)) for each in (*folders, repository) if each)
        levels = (written_in(self._own_files, "projects", name, "trust_level") for name in names)
        return next((each[-1] for each in levels if each), None)

    def _distrust(self, folder: Path, root: Path) -> str:
        level = "trusted" if self._trusts_all else self._trust(folder, root)
        if level is None:
            return "the project is not trusted. `codex exec --trust` changes that"
        return "" if level == "trusted" else "the user's config.toml marks it as not trusted"

    def is_distrusted(self) -> bool:
        """Whether the user marked the working folder as untrusted. Having no entry is not that."""
        return not self._trusts_all and self._trust(self.folder) == "untrusted"

    def catalog(self, setting: Setting) -> Sequence[Model]:
        """Return the models that `model_catalog_json` names. Empty if its file cannot be used."""
        if setting.value is None:
            return BUNDLED
        base = setting.span.source.path.parent if setting.span else self.folder
        if setting.value.startswith("~/") and self.workspace.home:
            base = self.workspace.home
        path = absolute(base / setting.value.removeprefix("~/"))
        if path not in self._catalogs and self.workspace.is_file(path):
            self._catalogs[path] = parse_catalog(self.workspace.read(path).text)
        return self._catalogs.get(path, ())
