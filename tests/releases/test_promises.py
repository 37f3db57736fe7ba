"""The two promises, against each recorded release: its programs work, and what it stored opens."""

import inspect
import json
from pathlib import Path

import pytest

import budgetlint
from budgetlint.cli.dispatch import dispatch
from budgetlint.lint.catalogue import REMOVED_RULES
from tests.releases.record import ROOT_MARK
from tests.support import ROOT, run, write
from tests.test_public_surface import PARSERS, surface

RELEASES = ["eaa449e", "5054c51"]
MAY_DIFFER = {"message", "saved_at", "expired"}
"""Wording is not promised, and times depend on when the test runs."""


@pytest.fixture(params=RELEASES)
def release(request):
    return json.loads(Path(__file__).with_name(f"{request.param}.json").read_text("utf-8"))


@pytest.fixture
def root(release, tmp_path, monkeypatch):
    """HOME and a project as the release left them."""
    files = {name: as_bytes(text, tmp_path) for name, text in release["files"].items()}
    write(tmp_path, files)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path


def as_bytes(text, root):
    return text.replace(ROOT_MARK, str(root)).encode(errors="surrogateescape")


def pruned_to(old, new):
    """Today's JSON without the fields that were added since."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {k: pruned_to(old[k], new[k]) for k in old.keys() & new.keys() - MAY_DIFFER}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(pruned_to, old, new))
    return new


def names_in(lines):
    """Each flag with its command, each attribute with its class, each rule with its severity."""
    for line in lines:
        words = line.partition("(")[0].split()
        is_command = words[0].startswith("budget")
        owner = [word for word in words if word[0] != "-"] if is_command else words[:2]
        yield from (" ".join([*owner, name]) for name in ("", *words[len(owner) :]))


def test_no_command_flag_attribute_rule_schema_or_option_is_lost(release):
    lost = set(names_in(release["surface"])) - set(names_in(surface()))
    assert {name for name in lost if name.split()[1] not in REMOVED_RULES} == set()


def test_each_flag_takes_the_values_that_it_took(release):
    for command, flag, *choices in release["choices"]:
        (action,) = (each for each in PARSERS[command]._actions if flag in each.option_strings)
        assert action.choices is None or set(choices) <= set(action.choices), (command, flag)


def test_each_function_takes_the_calls_that_it_took(release):
    for line in (line for line in release["surface"] if "(" in line):
        name, _, written = line.removeprefix("api ").partition("(")
        old = inspect.signature(eval(f"lambda {written.removesuffix(')')}: None")).parameters
        new = inspect.signature(getattr(budgetlint, name)).parameters
        assert {n: p.replace(annotation=p.empty) for n, p in new.items() if n in old} == old
        by_position = [n for n, p in old.items() if p.kind is not p.KEYWORD_ONLY]
        assert list(new)[: len(by_position)] == by_position
        assert all(new[added].default is not inspect.Parameter.empty for added in new.keys() - old)


def test_no_json_field_is_lost(release):
    """tests/test_json_outputs.py holds that file to what the commands print."""
    today = (ROOT / "tests/json_outputs.txt").read_text("utf-8").splitlines()
    assert set(release["json_fields"]) - set(today) == set()


def test_what_it_stored_is_read_as_it_read_it(release, root, capfdbinary):
    for answer in release["answers"]:
        program, *arguments = (word.replace(ROOT_MARK, str(root)) for word in answer["command"])
        if program == "budget":
            code, new = dispatch(arguments), capfdbinary.readouterr().out
        else:
            done = run(program, *arguments, input=b"")
            code, new = done.returncode, done.stdout
        old = as_bytes(answer["out"], root)
        assert code == answer["exit"], arguments
        if any(word.endswith("json") for word in arguments):
            old, new = json.loads(old), json.loads(new)
            if "list" in arguments:  # newest first
                old, new = (sorted(each, key=lambda entry: entry["id"]) for each in (old, new))
            assert pruned_to(old, new) == pruned_to(old, old), arguments
        elif "read" in arguments:
            assert new == old, arguments
    for name, text in release["files"].items():
        assert (root / name).read_bytes() == as_bytes(text, root), f"reading changed {name}"


def test_a_change_keeps_the_rest_of_its_config(release, root):
    config = root / "home/.abbyfile/keeper/config.yaml"
    before = config.read_text("utf-8")
    assert dispatch(["config", "set", "summary_lines", "13", "-a", "agents/keeper.md"]) == 0
    assert config.read_text("utf-8") == before.replace("summary_lines: 12", "summary_lines: 13")


def test_the_hook_that_it_installed_still_cuts(root):
    settings = json.loads(Path(".claude/settings.json").read_text("utf-8"))
    (handler,) = settings["hooks"]["PostToolUse"][0]["hooks"]
    response = {"stdout": "a line\n" * 1000, "stderr": "", "interrupted": False, "isImage": False}
    event = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_response": response}
    answer = json.loads(run("sh", "-c", handler["command"], input=json.dumps(event)).stdout)
    cut = answer["hookSpecificOutput"]["updatedToolOutput"]["stdout"]
    assert len(cut.encode()) <= settings["toolOutputLimits"]["bash"]["maxBytes"]
    assert "[cut here]" in cut


def test_the_hook_that_it_installed_is_not_doubled_and_can_be_removed(root):
    path = Path(".claude/settings.json")
    before = json.loads(path.read_text("utf-8"))
    assert dispatch(["hook", "install"]) == 0
    assert len(json.loads(path.read_text("utf-8"))["hooks"]["PostToolUse"]) == 1
    assert dispatch(["hook", "uninstall"]) == 0
    del before["hooks"]
    assert json.loads(path.read_text("utf-8")) == before
