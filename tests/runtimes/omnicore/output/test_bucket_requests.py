"""The requests that a workspace in S3 makes, as a stub on loopback receives them."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from budgetlint.core.output.output import Output
from budgetlint.core.output.store import StoreError
from tests.runtimes.omnicore.helpers import budget_of

ID = "t_20260101_000000_0123abcd"
LISTING = (
    f"<ListBucketResult><Contents><Key>p/artifacts/{ID}.txt</Key><Size>1</Size>"
    "<LastModified>2026-01-01T00:00:00Z</LastModified></Contents></ListBucketResult>"
)


def refusal(status, code):
    return status, f"<Error><Code>{code}</Code></Error>"


@pytest.fixture
def s3(project, monkeypatch):
    """The store, the stub's answer to each method, and the requests so far."""
    requests = []
    answers = {"GET": (200, LISTING), "HEAD": (404, ""), "PUT": (200, "")}
    answers["POST"] = 200, "<DeleteResult/>"

    class Stub(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            requests.append(
                SimpleNamespace(
                    method=self.command, path=self.path, headers=self.headers, body=body
                )
            )
            status, text = answers[self.command]
            self.send_response(status)
            self.send_header("Content-Length", str(len(text)))
            self.end_headers()
            self.wfile.write(text.encode())

        do_GET = do_HEAD = do_PUT = do_POST = answer

    with ThreadingHTTPServer(("127.0.0.1", 0), Stub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        for name, value in {
            "no_proxy": "127.0.0.1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "OMNICOREAGENT_WORKSPACE_BACKEND": "s3",
            "OMNICOREAGENT_WORKSPACE_PREFIX": "p",
            "AWS_S3_BUCKET": "bucket",
            "AWS_REGION": "us-east-1",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}",
            "AWS_ACCESS_KEY_ID": "key",
            "AWS_SECRET_ACCESS_KEY": "secret",
            "AWS_SESSION_TOKEN": "token",
        }.items():
            monkeypatch.setenv(name, value)
        yield SimpleNamespace(store=budget_of({}).stores()[0], answers=answers, requests=requests)
        server.shutdown()


def test_temporary_keys_keep_their_token(s3):
    s3.store.entries()
    assert s3.requests[0].headers["X-Amz-Security-Token"] == "token"


def test_a_save_needs_no_permission_to_list(s3):
    s3.answers.update(GET=refusal(403, "AccessDenied"), HEAD=(403, ""))
    entry = s3.store.put("t", Output("x"))
    written = [request.path for request in s3.requests if request.method == "PUT"]
    assert f"/bucket/p/artifacts/{entry.id}.txt" in written


@pytest.mark.parametrize("reference", [ID, f"s3://bucket/p/artifacts/{ID}.txt"])
def test_finding_one_artifact_lists_no_other(s3, reference):
    assert s3.store.find(reference).id == ID
    [request] = s3.requests
    assert f"prefix=p%2Fartifacts%2F{ID}" in request.path


def test_artifacts_are_deleted_in_batches(s3):
    s3.store.delete_all(s3.store.entries() * 501)
    assert [request.body.count(b"<Key>") for request in s3.requests[1:]] == [1000, 2]


def test_each_refusal_names_its_own_remedy(s3):
    [entry] = s3.store.entries()
    denied = "<DeleteResult><Error><Key>k</Key><Code>AccessDenied</Code></Error></DeleteResult>"
    s3.answers.update(GET=refusal(503, "SlowDown"), POST=(200, denied))
    with pytest.raises(StoreError, match=r"cannot list .*try again later"):
        s3.store.entries()
    with pytest.raises(StoreError, match=r"cannot delete from .*have this permission"):
        s3.store.delete(entry)
    with pytest.raises(StoreError, match="has just been removed"), s3.store.open(entry):
        pass
