"""The pre-commit hooks and the action's steps, on the commands that are installed already."""

import json
import textwrap

import pytest

from tests.packaging.action import run_step
from tests.support import ROOT, agent, run, write

MANIFEST = 'version: "1"\nagents:\n  a: {path: a.md, version: 1.0.0}\n'
CAPPED = agent("context_budget:\n  max_output_bytes: 1000\n", tools="Read")


def git(*arguments):
    result = run("git", "-c", "user.name=a", "-c", "user.email=a@example.com", *arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def commit(files):
    write(".", files)
    git("add", ".")
    git("commit", "-qm", "change")
    return git("rev-parse", "HEAD")


@pytest.fixture
def repository(project):
    hooks = (ROOT / ".pre-commit-hooks.yaml").read_text().replace(": python", ": system")
    config = "repos:\n- repo: local\n  hooks:\n" + textwrap.indent(hooks, "  ")
    git("init", "-q")
    commit({".pre-commit-config.yaml": config, "Abbyfile": MANIFEST, "a.md": CAPPED})
    return project


def test_the_hook_fails_on_a_deleted_agent_and_on_a_stricter_policy(repository):
    assert run("pre-commit", "run", "budgetlint").returncode == 0
    git("rm", "-q", "a.md")
    assert "error[missing-file]" in run("pre-commit", "run", "budgetlint").stdout
    git("reset", "-q", "--hard")
    write(".", {"budgetlint.toml": "[policy]\nmax-output-bytes = 1\n"})
    git("add", ".")
    result = run("pre-commit", "run", "budgetlint")
    assert (result.returncode, "error[over-policy]" in result.stdout) == (1, True)


def test_the_hook_for_changed_files_gets_every_kind_and_is_quiet_on_others(repository):
    broken = [".codex/config.toml", "opencode.jsonc", "opencode.json"]
    write(".", dict.fromkeys([*broken, "README.md"], "{ = \n"))
    git("add", ".")
    shown = run("pre-commit", "run", "budgetlint-changed").stdout
    assert [name for name in broken if f"{name}:1:" not in shown] == []
    assert "README" not in shown


def test_the_action_annotates_and_writes_sarif(project):
    write(project, {"-$(touch ran) x/a.md": agent("context_budget:\n  head_line: 5\n")})
    inputs = {"INPUT_PATHS": "-$(touch ran) x\n", "INPUT_SARIF_FILE": "out.sarif"}
    result = run_step("Check budgets", INPUT_STRICT="true", **inputs)
    assert result.returncode == 1, result.stderr
    assert "::error file=-$(touch ran) x/a.md,line=8," in result.stdout
    assert not (project / "ran").exists()
    results = json.loads((project / "out.sarif").read_text())["runs"][0]["results"]
    assert "unknown-key" in [each["ruleId"] for each in results]


def test_the_action_makes_the_folder_of_its_sarif_file_and_leaves_no_empty_one(repository):
    inputs = {"INPUT_PATHS": ".", "INPUT_SARIF_FILE": "out/b.sarif"}
    write(".", {"budgetlint.toml": "select = ["})
    assert run_step("Check budgets", **inputs).returncode != 0
    assert not (repository / "out/b.sarif").exists()
    write(".", {"budgetlint.toml": ""})
    assert run_step("Check budgets", **inputs).returncode == 0
    assert json.loads((repository / "out/b.sarif").read_text())["runs"]


@pytest.fixture
def pull_request(repository, home, monkeypatch):
    """Check out a pull request whose base branch has raised a limit since, and run the step."""

    def summarise(files, checkout="merge", depth=(), **inputs):
        git("branch", "-M", "main")
        base = git("rev-parse", "HEAD")
        git("switch", "-qc", "topic")
        commit({"first.txt": ""})
        head = commit(files)
        git("switch", "-q", "main")
        commit({".codex/config.toml": "tool_output_token_limit = 90000\n"})
        git("switch", "-qc", "merge")
        git("merge", "-q", "--no-edit", "topic")
        git("clone", "-q", "-b", checkout, *depth, repository.as_uri(), home / "checkout")
        monkeypatch.chdir(home / "checkout")
        event = {"PULL_REQUEST_BASE": base, "PULL_REQUEST_HEAD": head, "GITHUB_BASE_REF": "main"}
        summary = home / "summary.md"
        summary.touch()
        variables = {"INPUT_DIFF_BASE": base, "GITHUB_STEP_SUMMARY": summary, **event, **inputs}
        return run_step("Summarise changed budgets", **variables), summary.read_text()

    return summarise


@pytest.mark.parametrize("depth", [["--depth=1"], [], ["--single-branch"]])
@pytest.mark.parametrize("checkout", ["merge", "topic"])
@pytest.mark.parametrize("inputs", [{}, {"INPUT_DIFF_BASE": "main"}])
def test_the_action_summarises_the_pull_request_alone(pull_request, depth, checkout, inputs):
    change = {"a.md": CAPPED.replace("1000", "3000")}
    result, summary = pull_request(change, checkout, depth, **inputs)
    assert (result.returncode, "::warning" in result.stdout) == (0, False), result.stderr
    assert all(word in summary for word in ("max_output_bytes", "3000", "looser"))
    assert "tool_output_token_limit" not in summary
    if depth != ["--depth=1"]:
        assert git("rev-parse", "--is-shallow-repository") == "false"


@pytest.mark.parametrize(("limit", "code"), [("3000", 1), ("900", 0)])
def test_the_action_can_fail_on_a_looser_budget(pull_request, limit, code):
    change = {"a.md": CAPPED.replace("1000", limit)}
    result, summary = pull_request(change, INPUT_FAIL_ON="looser")
    assert (result.returncode, "::error" in result.stdout) == (code, bool(code)), result.stderr
    assert limit in summary


@pytest.mark.parametrize(("fail_on", "code", "level"), [("", 0, "warning"), ("looser", 1, "error")])
def test_an_unknown_base_is_never_passed_in_silence(pull_request, fail_on, code, level):
    result, _ = pull_request({"b.txt": ""}, INPUT_DIFF_BASE="--nope", INPUT_FAIL_ON=fail_on)
    assert (result.returncode, result.stdout.split()[0]) == (code, f"::{level}")
    assert "Found no commit" in result.stderr
