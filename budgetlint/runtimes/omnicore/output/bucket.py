"""A workspace in S3, or in a service that speaks its API, such as R2."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from budgetlint.core.errors import missing_extra
from budgetlint.core.output.output import FileOutput, Output
from budgetlint.core.output.store import StoreError
from budgetlint.runtimes.omnicore.output.artifacts import ArtifactFile

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

_MOST_DELETED_AT_ONCE = 1000  # S3's limit
_REMEDIES = {
    ("AccessDenied", "403"): "check that the keys have this permission",
    ("SlowDown", "ServiceUnavailable", "503"): "the server is busy; try again later",
    ("NoSuchKey", "404"): "the output has just been removed; run its tool again",
    ("ExpiredToken", "InvalidToken"): "renew the temporary keys",
}


@dataclass
class Bucket:
    name: str
    prefix: str  # with its final slash
    region: str | None
    endpoint: str | None
    key_id: str | None = field(repr=False)
    secret: str | None = field(repr=False)
    encrypt: bool

    def address(self, name: str = "") -> str:
        return f"s3://{self.name}/{self.prefix}{name}"

    def files(self, starting: str = "") -> Iterator[ArtifactFile]:
        with self._connection("list") as client:
            for page in client.get_paginator("list_objects_v2").paginate(
                Bucket=self.name, Prefix=self.prefix + starting, Delimiter="/"
            ):
                for item in page.get("Contents", []):
                    name = item["Key"].removeprefix(self.prefix)
                    yield ArtifactFile(name, item["Size"], item["LastModified"].timestamp())

    def has(self, name: str) -> bool:
        with self._connection("look in") as client:
            try:
                client.head_object(Bucket=self.name, Key=self.prefix + name)
            except client.exceptions.ClientError:
                # Keys that may not list get 403 for a missing object. HEAD gives no reasons, but
                # the write that follows does.
                return False
        return True

    @contextmanager
    def open(self, name: str) -> Iterator[Output]:
        with tempfile.TemporaryFile() as copy:
            with self._connection("read from") as client:
                client.download_fileobj(self.name, self.prefix + name, copy)
            copy.seek(0)
            yield FileOutput(copy)

    def write(self, name: str, output: Output) -> None:
        options = {"ServerSideEncryption": "AES256"} if self.encrypt else {}
        with self._connection("write to") as client, tempfile.TemporaryFile() as copy:
            copy.writelines(output.chunks())
            copy.seek(0)
            client.upload_fileobj(copy, self.name, self.prefix + name, options)

    def delete(self, names: Sequence[str]) -> None:
        for start in range(0, len(names), _MOST_DELETED_AT_ONCE):
            batch = names[start : start + _MOST_DELETED_AT_ONCE]
            with self._connection("delete from") as client:
                answer = client.delete_objects(
                    Bucket=self.name,
                    Delete={"Objects": [{"Key": self.prefix + n} for n in batch], "Quiet": True},
                )
            for error in answer.get("Errors", []):
                code = error.get("Code", "")
                raise self._failure("delete from", code, f"{code}: {error.get('Key')}")

    @contextmanager
    def _connection(self, action: str) -> Iterator["S3Client"]:
        try:
            from boto3.exceptions import Boto3Error
            from botocore.exceptions import BotoCoreError, ClientError
        except ImportError:
            raise StoreError(str(missing_extra("s3", "a workspace in S3 or R2"))) from None
        try:
            yield self._client
        except ClientError as error:
            raise self._failure(action, error.response["Error"].get("Code", ""), error) from None
        except (Boto3Error, BotoCoreError, OSError, ValueError) as error:
            raise self._failure(action, "", error) from None

    def _failure(self, action: str, code: str, cause: object) -> StoreError:
        verb, remedy = "reach", "check the endpoint, bucket and keys"
        for codes, known in _REMEDIES.items():
            if code in codes:
                verb, remedy = action, known
        reason = " ".join(str(cause).split()).rstrip(".")
        return StoreError(f"cannot {verb} {self.address()} ({reason}): {remedy}")

    @cached_property
    def _client(self) -> "S3Client":
        import boto3
        from botocore.config import Config

        # Otherwise boto3 finds its own, and so adds the session token of temporary keys.
        has_keys = (
            self.key_id
            and self.secret
            and (self.key_id, self.secret)
            != (os.environ.get("AWS_ACCESS_KEY_ID"), os.environ.get("AWS_SECRET_ACCESS_KEY"))
        )
        return boto3.Session().client(
            "s3",
            region_name=self.region or None,
            endpoint_url=self.endpoint or None,
            aws_access_key_id=self.key_id if has_keys else None,
            aws_secret_access_key=self.secret if has_keys else None,
            # By default, a server that is down or silent would hold the command for minutes.
            config=Config(
                connect_timeout=5,
                read_timeout=20,
                retries={"mode": "standard", "total_max_attempts": 2},
            ),
        )
