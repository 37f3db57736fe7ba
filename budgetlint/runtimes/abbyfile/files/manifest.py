"""The manifest, which lists a project's agents."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from budgetlint.core.syntax.source import Source
from budgetlint.core.workspace import Workspace, absolute

if TYPE_CHECKING:
    from budgetlint.core.config.document import Document

MANIFEST_NAMES = ("Abbyfile", "abbyfile.yaml")
FIRST_VERSION = "0.1.0"


class Listing(NamedTuple):
    """One agent's entry in the manifest."""

    key: str
    path: Path
    version: str
    binary: bool
    manifest: "Document"


class Manifest:
    def __init__(self, source: Source) -> None:
        from budgetlint.core.config.document import Document
        from budgetlint.core.config.schema import load_schema
        from budgetlint.runtimes.abbyfile.frontmatter.go_yaml import GO_YAML

        self.document = Document(source, GO_YAML, load_schema("manifest"), title="the manifest")
        self.listings = {
            key: Listing(
                key,
                absolute(source.path.parent / entry["path"]),
                entry.get("version", ""),
                entry.get("binary", True),
                self.document,
            )
            for key, entry in self.document.value.get("agents", {}).items()
            if entry.get("path")
        }
        self.by_path = {listing.path: listing for listing in reversed(self.listings.values())}


def nearest_manifest(folder: Path, workspace: Workspace) -> Manifest | None:
    return workspace.nearest(folder, _manifest_in, MANIFEST_NAMES)


def listing_of(path: Path, workspace: Workspace) -> Listing | None:
    manifest = workspace.above(path, _manifest_in, MANIFEST_NAMES)
    return manifest.by_path.get(path) if manifest else None


def is_listed(path: str, workspace: Workspace) -> bool:
    manifest = workspace.above(path, _manifest_in, MANIFEST_NAMES)
    return manifest is not None and Path(path) in manifest.by_path


def _manifest_in(workspace: Workspace, folder: Path) -> Manifest | None:
    for path in workspace.files_named(folder, MANIFEST_NAMES):
        try:
            return Manifest(workspace.read(path))
        except OSError:  # reported when the manifest itself is checked
            return None
    return None
