"""A Gemini CLI session in one folder: where its settings are, its trust, and its variables."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from budgetlint.core.budget_spec import Faults, Place, read_places
from budgetlint.core.config.config_file import written_in
from budgetlint.core.config.schema import Field
from budgetlint.core.findings import Finding
from budgetlint.core.workspace import Workspace, absolute
from budgetlint.runtimes.gemini.javascript import is_truthy
from budgetlint.runtimes.gemini.places import (
    DEFAULTS,
    FOLDER,
    SETTINGS,
    SYSTEM,
    is_writable_only_by_root,
    path_in,
    user_folder,
)
from budgetlint.runtimes.gemini.settings_file import SCHEMA, SettingsFile, expand

UNTRUSTED = "the folder is not trusted. Trust it in Gemini CLI, with `/permissions trust`"
_NOT_HERE = "Gemini CLI reads only the settings of the folder in which it starts"
_TRUST_RULES = Field(
    {
        "type": "object",
        "x-effects": SCHEMA.schema["x-effects"] | {"invalid": SCHEMA.effects["mistyped"]._asdict()},
        "additionalProperties": {"enum": ["TRUST_FOLDER", "TRUST_PARENT", "DO_NOT_TRUST"]},
    }
)
_ENV_LINE = re.compile(
    r"""^[ \t]*+(?:export[ \t]+)?([\w.-]++)(?:[ \t]*+=|:[ \t])[ \t]*+
        (?:(["'`])(.*?)\2[ \t]*+(?=[#\r]|$)|([^#\r\n]*+))""",
    re.M | re.X,
)


class Session:
    def __init__(self, folder: Path, workspace: Workspace) -> None:
        self.folder, self.workspace = folder, workspace

    @cached_property
    def places(self) -> list[Place]:
        """The places of the settings files, the weakest first."""
        project, real = self.folder / FOLDER / SETTINGS, self.workspace.real_path
        places = list(self._shared_places)
        if all(real(place.path) != real(project) for place in places):
            places.insert(-1, Place("project", project, "" if self.is_trusted else UNTRUSTED))
        above = self.workspace.repository_folders(self.folder)[1:]
        return places + [Place("parent", each / FOLDER / SETTINGS, _NOT_HERE) for each in above]

    @cached_property
    def _shared_places(self) -> list[Place]:
        """The places of the user's and the system's files, the weakest first."""
        workspace = self.workspace
        if workspace.repository_only:
            return []
        system = path_in("GEMINI_CLI_SYSTEM_SETTINGS_PATH", workspace) or SYSTEM / SETTINGS
        defaults = path_in("GEMINI_CLI_SYSTEM_DEFAULTS_PATH", workspace) or system.parent / DEFAULTS
        unsafe = "it and every folder above it must belong to root, and be writable by no one else"
        weakest, strongest = (
            Place(scope, path, "" if is_writable_only_by_root(path, workspace) else unsafe)
            for scope, path in (("system-defaults", defaults), ("system", system))
        )
        user = user_folder(workspace)
        return [weakest, *([Place("user", user / SETTINGS)] if user else []), strongest]

    def data_in(self, path: Path) -> Any:
        """Return a JSON file's object. It is None or empty if the file is missing or broken."""
        source = self.workspace.read_if_present(path)
        return source and SettingsFile(source).data

    def _is_on(self, places: Sequence[Place], *keys: str, default: bool) -> bool:
        """Read a switch that decides how the files are loaded, and so precedes the budget."""
        files = read_places(places, None, self.workspace, SettingsFile)
        value = [default, *written_in(files, *keys)][-1]
        if isinstance(value, str):
            value = expand(value, self.workspace.environ.get)
        return is_truthy(value) and str(value).lower() != "false"

    @property
    def is_trusted(self) -> bool:
        return self.trust[0]

    @cached_property
    def trust(self) -> tuple[bool, Sequence[Finding]]:
        """Whether the folder is trusted, and the fatal faults in `trustedFolders.json`."""
        workspace, user = self.workspace, user_folder(self.workspace)
        forced = workspace.environ.get("GEMINI_CLI_TRUST_WORKSPACE")
        if workspace.trusts_project:
            return True, []
        if forced == "false" or workspace.environ.get("GEMINI_RESTRICTED_MODE") == "true":
            return False, []
        asks = self._is_on(self._shared_places, "security", "folderTrust", "enabled", default=True)
        if forced == "true" or not asks:
            return True, []
        path = path_in("GEMINI_CLI_TRUSTED_FOLDERS_PATH", workspace)
        path = path or (user and user / "trustedFolders.json")
        if not path or not (source := workspace.read_if_present(path)):
            return False, []
        file = SettingsFile(source, schema=_TRUST_RULES)
        if faults := Faults.by_effect(file.findings).refusals:
            return False, faults
        levels = {absolute(self.folder / name): level for name, level in file.data.items()}
        real, here = workspace.real_path, workspace.real_path(self.folder)
        covering = (
            rule
            for rule, level in levels.items()
            if here.is_relative_to(real(rule.parent if "PARENT" in level else rule))
        )
        longest = max(covering, key=lambda rule: len(str(rule)), default=None)
        return longest is not None and levels[longest] != "DO_NOT_TRUST", []

    def variable(self, name: str) -> str | None:
        value = self.workspace.environ.get(name)
        return self._dotenv.get(name) if value is None else value

    @cached_property
    def _dotenv(self) -> dict[str, str]:
        """The variables of the first `.env` from the folder upwards, else of the user's."""
        user = user_folder(self.workspace)
        if not self.is_trusted or not user:
            return {}
        skips_plain = self._is_on(self.places, "advanced", "ignoreLocalEnv", default=False)
        for folder in (self.folder, *self.folder.parents, user.parent):
            plain = [] if skips_plain and folder != user.parent else [folder / ".env"]
            for path in filter(self.workspace.is_file, [folder / FOLDER / ".env", *plain]):
                lines = _ENV_LINE.findall(self.workspace.read(path).text_without_bom)
                return {name: quoted or unquoted.strip() for name, _, quoted, unquoted in lines}
        return {}

    @cached_property
    def temporary_folder(self) -> Path:
        """Where Gemini CLI keeps this project's saved outputs and memory."""
        user = user_folder(self.workspace)
        registry = user and self.data_in(user / "projects.json")
        taken = registry.get("projects") if isinstance(registry, dict) else None
        taken = taken if isinstance(taken, dict) else {}
        slug = re.sub("[^a-z0-9]+", "-", self.folder.name.lower()).strip("-") or "project"
        free = (f"{slug}-{n}" if n else slug for n in range(len(taken) + 1))
        known = str(taken.get(str(self.folder), ""))
        if not re.fullmatch("[a-z0-9-]+", known):
            known = next(each for each in free if each not in taken.values())
        return (user or Path("~", FOLDER)) / "tmp" / known
