"""The installed commands against a real S3 server. scripts/test-s3.sh runs them."""

import os
import re
import socket
import time

import pytest

from budgetlint.core.output.output import Output
from tests.runtimes.omnicore.helpers import budget_of
from tests.support import run, write

pytestmark = [pytest.mark.external, pytest.mark.usefixtures("project", "client")]

LOG = "".join(f"línea {n} ok\r\n" for n in range(500))


def budget(*words, input=""):
    return run("budget", *words, "--runtime", "omnicore", input=input)


def save(*words):
    return budget("preview", "--tool", "größe", "--save", *words, input=LOG)


def names(client):
    prefix = os.environ["OMNICOREAGENT_WORKSPACE_PREFIX"] + "/artifacts/"
    listed = client.list_objects_v2(Bucket="artifacts", Prefix=prefix).get("Contents", [])
    return sorted(item["Key"].removeprefix(prefix) for item in listed)


def test_save_list_read_tail_search_and_gc(client):
    saved = save()
    artifact = re.search("Artifact ID: (.*)", saved.stdout)[1]
    assert (
        f"saved to: s3://artifacts/{os.environ['OMNICOREAGENT_WORKSPACE_PREFIX']}/" in saved.stdout
    )
    assert names(client) == [".gitignore", f"{artifact}.meta.json", f"{artifact}.txt"]
    assert artifact in budget("spill", "list").stdout
    assert budget("spill", "read", artifact).stdout == LOG
    assert "línea 499 ok" in budget("spill", "tail", artifact).stdout
    assert "línea 77 ok" in budget("spill", "search", artifact, "LÍNEA 77").stdout
    budget("spill", "gc")
    assert len(names(client)) == 3
    time.sleep(1)  # S3 keeps times in whole seconds
    budget("spill", "gc", "--set", "retention_days=0")
    assert names(client) == [".gitignore"]


def test_a_workspace_config_in_the_source(client, endpoint, project):
    source = f"""agent_config = {{"tool_offload": {{}}, "workspace_config": {{
        "workspace_backend": "s3", "s3_bucket": "artifacts", "prefix": "written",
        "aws_endpoint_url": "{endpoint}", "aws_access_key_id": os.environ["AWS_ACCESS_KEY_ID"],
        "aws_secret_access_key": os.environ["AWS_SECRET_ACCESS_KEY"]}}}}"""
    write(project, {"agent.py": source})
    key = re.search("s3://artifacts/(written/artifacts/.*)", save("-a", "agent.py").stdout)[1]
    assert client.get_object(Bucket="artifacts", Key=key)["Body"].read() == LOG.encode()


def test_an_output_that_takes_several_parts():
    data = os.urandom(1000) * 9000
    (store,) = budget_of({}).stores()
    with store.open(store.put("t", Output(data))) as output:
        assert output.read() == data


def test_a_listing_of_several_pages(client):
    prefix = os.environ["OMNICOREAGENT_WORKSPACE_PREFIX"]
    for number in range(1001):
        key = f"{prefix}/artifacts/t_20260101_000000_{number:08x}.txt"
        client.put_object(Bucket="artifacts", Key=key, Body=b"x")
    assert len(budget_of({}).stores()[0].entries()) == 1001


@pytest.mark.parametrize("variable", ["AWS_ENDPOINT_URL", "AWS_S3_BUCKET", "AWS_SECRET_ACCESS_KEY"])
def test_a_store_that_cannot_be_reached(variable, monkeypatch):
    with socket.socket() as closed:  # bound, so nothing else can listen there
        closed.bind(("127.0.0.1", 0))
        wrong = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "AWS_S3_BUCKET": "No_Such_Bucket",  # a name that SeaweedFS cannot create on a write
            "AWS_SECRET_ACCESS_KEY": "wrong-secret",
        }
        monkeypatch.setenv(variable, wrong[variable])
        saved, listed = save(), budget("spill", "list")
    assert (saved.returncode, saved.stdout) == (1, LOG)
    assert "error: cannot reach s3://" in saved.stderr
    assert "secret" not in saved.stderr
    assert listed.returncode == 1
    assert "cannot reach s3://" in listed.stderr
