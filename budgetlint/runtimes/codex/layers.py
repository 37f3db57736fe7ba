"""Codex's layers of config files: which apply, which are trusted, and which stop it."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from budgetlint.core.budget import Selection
from budgetlint.core.config.layers import Layer, Setting, defaults, stack
from budgetlint.core.errors import UsageError
from budgetlint.core.findings import Finding
from budgetlint.core.layered_budget import LayeredBudget, LayerPlace
from budgetlint.core.syntax.source import Source
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace, absolute
from budgetlint.runtimes.codex import faults, places
from budgetlint.runtimes.codex.config_file import (
    CATALOG,
    MARKERS,
    REFUSES,
    SCHEMA,
    SERVERS,
    CodexFile,
)
from budgetlint.runtimes.codex.models import BUNDLED, Model, parse_catalog


class CodexLayers(LayeredBudget):
    """With `trusted`, a project's files apply whatever the user's file says of it."""

    schema = SCHEMA
    files: list[CodexFile]  # type: ignore[assignment]
    ignored_files: list[tuple[CodexFile, str]]  # type: ignore[assignment]

    def __init__(
        self,
        selection: Selection,
        workspace: Workspace,
        source: Source | None = None,
        *,
        trusted: bool = False,
    ) -> None:
        self._trusts_all = trusted or workspace.repository_only
        self.home = places.codex_home(workspace)
        self.profile = selection.flags.get("profile")
        if self.profile and not re.fullmatch(r"[A-Za-z0-9_-]+", self.profile):
            raise UsageError(f"--profile takes a name such as `work`, not {quote(self.profile)}")
        if source and source.path.parent == self.home and source.path.name != places.CONFIG:
            self.profile = source.path.name.removesuffix(places.PROFILE_SUFFIX)
        self._read: dict[tuple[Path, str, str], CodexFile] = {}
        super().__init__(selection, workspace, source)
        if selection.scope == "profile" and not self.profile:
            raise UsageError("--scope profile needs --profile NAME")
        scopes = {place.scope for place in self.places()}
        self.default_scope = next((s for s in ("profile", "project") if s in scopes), "user")
        self.notes = [*self.notes, *self._missing_places()]

    def _missing_places(self) -> Iterator[str]:
        is_chosen = self.workspace.environ.get("CODEX_HOME")
        if self.home and is_chosen and not places.exists(self.home, self.workspace):
            yield f"CODEX_HOME names no folder, so {REFUSES.text}"
        if self.profile and "profile" not in {file.scope for file in self.files}:
            name = self.profile + places.PROFILE_SUFFIX
            yield f"there is no {name} in Codex's home, and Codex does not say so"

    @classmethod
    def of_file(cls, source: Source, workspace: Workspace, *, trusted: bool = False) -> Self:
        return cls(Selection(source.path.parent), workspace, source, trusted=trusted)

    def folder_of(self, path: Path) -> Path:
        is_projects = path.parent.name == places.FOLDER and path.parent != self.home
        return path.parent.parent if is_projects else absolute(self.selection.folder)

    def read(self, source: Source, scope: str) -> CodexFile:
        key = (source.path, source.text, scope)
        if key not in self._read:
            self._read[key] = CodexFile(source, scope)
        return self._read[key]

    def places(self) -> Iterator[LayerPlace]:
        yield from self._own_places()
        layers = [file.layer for file in self._own_files]
        markers = stack(defaults(SCHEMA.leaves), *layers)[MARKERS].value
        folders = places.project_folders(self.folder, markers, self.workspace)
        for folder in folders:
            if folder / places.FOLDER != self.home:
                path = folder / places.FOLDER / places.CONFIG
                yield LayerPlace("project", path, self._distrust(folder, folders[0]))
        if not self.workspace.repository_only:
            yield LayerPlace("managed", places.MANAGED)

    def _own_places(self) -> Iterator[LayerPlace]:
        if not self.workspace.repository_only:
            yield LayerPlace("system", places.SYSTEM / places.CONFIG)
        if self.home:
            yield LayerPlace("user", self.home / places.CONFIG)
        if self.home and self.profile:
            yield LayerPlace("profile", self.home / (self.profile + places.PROFILE_SUFFIX))

    @cached_property
    def _own_files(self) -> list[CodexFile]:
        """Those below the project's. They alone say where its root is, and if it is trusted."""
        files = []
        for scope, path, _ in self._own_places():
            is_given = self.source and self.source.path == path
            if source := self.source if is_given else self.workspace.read_if_present(path):
                files.append(self.read(source, scope))
        return files

    def written(self, *path: str) -> Any:
        """The winning value of a key that is not in the schema, or None."""
        return self._last(self.files, *path)

    @staticmethod
    def _last(files: Sequence[CodexFile], *path: str) -> Any:
        values = (file.value(*path) for file in reversed(files))
        return next((value for value in values if value is not None), None)

    def _trust(self, *folders: Path) -> str | None:
        """The level of the first folder that has one, else of the repository. No other counts."""
        repository = places.repository_of(self.folder, self.workspace)
        names = (os.path.realpath(each) for each in (*folders, repository) if each)
        levels = (self._last(self._own_files, "projects", name, "trust_level") for name in names)
        return next(filter(None, levels), None)

    def _distrust(self, folder: Path, root: Path) -> str:
        level = "trusted" if self._trusts_all else self._trust(folder, root)
        if level is None:
            return "the project is not trusted. `codex exec --trust` changes that"
        return "" if level == "trusted" else "the user's config.toml marks it as not trusted"

    def is_distrusted(self) -> bool:
        """Whether the working folder is marked untrusted, which is more than having no entry."""
        return not self._trusts_all and self._trust(self.folder) == "untrusted"

    def path_to_edit(self, scope: str, paths: Sequence[Path]) -> Path:
        return next(filter(self.workspace.is_file, reversed(paths)), paths[0])

    def layers(self) -> list[Layer]:
        """Codex finds a project's files by the markers, so these cannot set them."""
        layers = [dict(file.layer) for file in self.files]
        for file, layer in zip(self.files, layers, strict=True):
            if file.scope == "project":
                layer.pop(MARKERS, None)
        return layers

    @cached_property
    def stacked(self) -> Layer:
        """The winning values as they are written, before the model and the clamps."""
        return stack(defaults(SCHEMA.leaves), *self.layers(), self.command_line)

    @cached_property
    def catalog(self) -> Sequence[Model]:
        """Empty if `model_catalog_json` names a file that cannot be used."""
        setting = self.stacked[CATALOG]
        if setting.value is None:
            return BUNDLED
        base = setting.span.source.path.parent if setting.span else self.folder
        if setting.value.startswith("~/") and self.workspace.home:
            base = self.workspace.home
        path = absolute(base / setting.value.removeprefix("~/"))
        return parse_catalog(self.workspace.read(path).text) if self.workspace.is_file(path) else ()

    def classify_errors(self) -> None:
        """Where the user's files are out of sight, they may give a server or the catalog."""
        sees_all = not self.workspace.repository_only
        lacks_catalog = not self.catalog and (sees_all or not _is_outside(self.stacked[CATALOG]))
        found = [*faults.catalog_faults(self.stacked[CATALOG])] if lacks_catalog else []
        for index, file in enumerate(self.files):
            found += faults.faults_after_merging(file, self.files[index + 1 :], self.command_line)
            if sees_all:
                found += faults.server_faults(file, file.entries(SERVERS), self.files)
            found += faults.profile_faults(file, self.profile)
            found += faults.trust_faults(file)
        self.refusals = [fault for fault in found if faults.stops_codex(fault)]
        self.warnings = [fault for fault in found if not faults.stops_codex(fault)]

    def faults_in(self, file: CodexFile) -> Iterator[Finding]:
        """For the linter, which keeps silent on a server without limits."""
        yield from file.findings
        limited = (
            path[1]
            for path, slot in file.document.slots.items()
            if slot.field.is_setting and path[0] == SERVERS
        )
        yield from faults.server_faults(file, dict.fromkeys(map(str, limited)), self.files)
        yield from faults.profile_faults(file, self.profile)
        yield from faults.trust_faults(file)
        catalog = self.stacked[CATALOG]
        is_own = CATALOG in file.layer and catalog.span == file.layer[CATALOG].span
        if is_own and not self.catalog and not (_is_outside(catalog) and file.scope == "project"):
            yield from faults.catalog_faults(catalog)


def _is_outside(catalog: Setting) -> bool:
    """Whether the path is outside the repository, and so may exist on the author's machine."""
    return bool(catalog.value.startswith("~") or os.path.isabs(catalog.value))
