"""Helpers that many test modules share."""

import json
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def load_cases(name):
    lines = (ROOT / "tests" / "cases" / f"{name}.jsonl").read_bytes().splitlines()
    return [json.loads(line) for line in lines]


def each_case(name, where=lambda case: True):
    cases = [case for case in load_cases(name) if where(case)]
    return pytest.mark.parametrize("case", cases, ids=[case["id"] for case in cases])


def write(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def run(*command, input="", **options):
    """Run an installed command. Its output is bytes if `input` is, and text otherwise."""
    as_text = isinstance(input, str)
    result = subprocess.run(
        [str(word) for word in command],
        input=input.encode() if as_text else input,
        capture_output=True,
        timeout=120,
        **options,
    )
    assert b"Traceback (most recent call last)" not in result.stderr, result.stderr.decode()
    if as_text:
        result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
    return result


def agent(second_block="", tools="Read, Bash", first_block=""):
    """The dual-form agent `a`. With the defaults, `second_block` starts on line 7."""
    return f"---\nname: a\n{first_block}---\n\n---\ntools: {tools}\n{second_block}---\n\nWork.\n"


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    result = run("git", "-C", folder, *identity, *arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def commit(folder, files=None):
    """Write the files and commit everything, in a repository that is made if need be."""
    write(folder, files or {})
    git(folder, "init", "--quiet", "--initial-branch=main")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--allow-empty", "--message=Change")


def let_files_age():
    """Wait until the cache trusts the files that were just written."""
    time.sleep(0.06)
