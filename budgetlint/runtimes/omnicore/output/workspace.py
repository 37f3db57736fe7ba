"""Where an agent keeps its artifacts: by `workspace_config` or, without one, the environment."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from budgetlint.core.config.document import Document
from budgetlint.core.files import write_in_store
from budgetlint.core.output.output import FileOutput, Output
from budgetlint.core.output.store import StoreError
from budgetlint.core.wording import listing, quote
from budgetlint.runtimes.omnicore.documents import SCHEMA
from budgetlint.runtimes.omnicore.output.artifacts import ArtifactFile, ArtifactPlace
from budgetlint.runtimes.omnicore.output.bucket import Bucket
from budgetlint.runtimes.omnicore.settings import is_computed


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = Path(os.path.realpath(path))

    def address(self, name: str = "") -> str:
        return str(self._path / name)

    def files(self, starting: str = "") -> Iterator[ArtifactFile]:
        if self._path.is_dir():
            with os.scandir(self._path) as files:
                for file in files:
                    with suppress(FileNotFoundError):  # another process may have removed it
                        if file.name.startswith(starting) and file.is_file(follow_symlinks=False):
                            yield ArtifactFile(file.name, file.stat().st_size, file.stat().st_mtime)

    def has(self, name: str) -> bool:
        return os.path.lexists(self._path / name)

    @contextmanager
    def open(self, name: str) -> Iterator[Output]:
        with open(self._path / name, "rb") as stream:
            yield FileOutput(stream)

    def write(self, name: str, output: Output) -> None:
        try:
            self._path.mkdir(parents=True, exist_ok=True)
            write_in_store(self._path / name, output.chunks())
        except OSError as error:
            raise StoreError(f"cannot write to {self._path}: {error.strerror}") from None

    def delete(self, names: Sequence[str]) -> None:
        for name in names:
            (self._path / name).unlink(missing_ok=True)


_BLOCK = "workspace_config"
_FIELDS = SCHEMA.properties[_BLOCK].properties
_VARIABLES = {name: f.schema["x-env"] for name, f in _FIELDS.items() if "x-env" in f.schema}
_R2 = ("r2_bucket_name", "r2_account_id", "r2_access_key_id", "r2_secret_access_key")


class _Unknown:
    """A place that cannot be named. A preview can do without; saving and deleting cannot."""

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def address(self, name: str = "") -> str:
        return f"<workspace>/artifacts/{name}"

    def _refuse(self, *arguments: object, **options: object) -> NoReturn:
        raise StoreError(self._reason)

    files = has = open = write = delete = _refuse


def artifact_place(
    document: Document | None, folder: Path, environ: Mapping[str, str]
) -> ArtifactPlace:
    block = document.value.get(_BLOCK) if document else None
    values, unknown = {}, []
    for name, variable in _VARIABLES.items():
        # Code is not run. It usually reads this variable, so the variable is used in its place.
        computed = document is not None and is_computed(document, f"{_BLOCK}.{name}")
        written = (block or {}).get(name, _FIELDS[name].default)
        values[name] = environ.get(variable, written) if block is None or computed else written
        if computed and variable not in environ:
            unknown.append(name)

    backend = values["workspace_backend"].strip().lower()
    needed = {"local": ("workspace_dir",), "s3": ("s3_bucket",), "r2": _R2}.get(backend)
    if needed is None:
        choices = listing(_FIELDS["workspace_backend"].choices)
        return _Unknown(f"the workspace backend cannot be {quote(backend)}: use {choices}")
    # With a wrong guess at one of these, `budget spill gc` would delete another workspace's files.
    deciding = needed if backend == "local" else (*needed, "prefix")
    if guessed := [name for name in unknown if name in deciding]:
        variables = listing((_VARIABLES[name] for name in guessed), "and")
        return _Unknown(
            f"the workspace is computed by code that budgetlint does not run: set {variables}"
        )
    if backend == "local":
        return Folder(folder / (values["workspace_dir"] or "workspace") / "artifacts")
    if missing := [name for name in needed if not values[name]]:
        names = listing(
            missing if block is not None else map(_VARIABLES.__getitem__, missing), "and"
        )
        return _Unknown(f"a workspace in {backend.upper()} needs {names}")

    prefix = f"{values['prefix'].strip('/')}/artifacts/".lstrip("/")
    if backend == "r2":
        bucket, account, *keys = (values[name] for name in _R2)
        endpoint = f"https://{account}.r2.cloudflarestorage.com"
        return Bucket(bucket, prefix, "auto", endpoint, keys[0], keys[1], encrypt=False)
    return Bucket(
        values["s3_bucket"],
        prefix,
        values["aws_region"],
        values["aws_endpoint_url"],
        values["aws_access_key_id"],
        values["aws_secret_access_key"],
        encrypt=True,
    )
