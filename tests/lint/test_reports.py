import json

import junitparser
import pytest

from tests.support import agent, commit, run, write

NAME = "a, b:100%.md"


@pytest.fixture(autouse=True)
def files(project):
    block = 'context_budget:\n  head_lines: 5\n  head_lines: 6\n  "%<\\n::error::\\e[2J": 1\n'
    write(project, {NAME: agent(block, tools="\U0001f680, Raed"), "clean.md": agent()})


def report(form):
    result = run("budgetlint", "--format", form)
    assert result.returncode == 1
    return result.stdout


def test_text():
    text = report("text")
    assert (
        f"{NAME}:9:3: error[duplicate-key]: `head_lines` is set twice, "
        "so `abby build` refuses the file\n"
        "  9 |   head_lines: 6\n"
        "    |   ^^^^^^^^^^\n"
        "  8 |   head_lines: 5\n"
        "    |   ---------- first set here\n"
        "    = help: Keep one\n"
    ) in text
    assert "  6 | tools: \U0001f680, Raed\n    |            ^^^^\n" in text
    assert "\x1b" not in text
    assert text.endswith(
        "4 errors (1 fixable with --fix --unsafe-fixes, 1 info shown by --verbose).\n"
    )
    assert "info[bash-refuses-all]" in run("budgetlint", "--verbose").stdout


def test_json():
    place = {"line": 6, "column": 11, "end_line": 6, "end_column": 15}
    assert json.loads(report("json"))[1] == {
        "rule": "unknown-tool",
        "severity": "error",
        "message": "Abbyfile has no built-in tool `Raed`, so the binary fails to start. "
        "Write `Read`.",
        "path": NAME,
        **place,
        "fix": {
            "title": "Write `Read`",
            "applicability": "unsafe",
            "edits": [{**place, "text": "Read"}],
        },
    }


def test_github_escapes_properties_and_messages():
    lines = report("github").splitlines()
    assert [line.split()[0] for line in lines] == ["::error"] * 4 + ["::notice"]
    assert lines[3].startswith(
        "::error file=a%2C b%3A100%25.md,line=10,endLine=10,col=3,endColumn=23,"
        "title=budgetlint (unknown-key)::a, b:100%25.md:10:3: unknown-key: "
        "unknown key `%25<\\n::error::"
    )


def test_sarif():
    (log,) = json.loads(report("sarif"))["runs"]
    result = log["results"][1]
    assert log["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == "unknown-tool"
    assert log["columnKind"] == "unicodeCodePoints"
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%2C%20b%3A100%25.md"},
        "region": {"startLine": 6, "startColumn": 11, "endLine": 6, "endColumn": 15},
    }


def test_gitlab_fingerprints_are_unique_and_survive_a_new_line(project):
    issues = json.loads(report("gitlab"))
    assert set(issues[0]) == {"description", "check_name", "fingerprint", "severity", "location"}
    assert issues[0]["location"] == {"path": NAME, "lines": {"begin": 6, "end": 6}}
    prints = [issue["fingerprint"] for issue in issues]
    assert len(set(prints)) == 5
    write(project, {NAME: b"\n" + (project / NAME).read_bytes()})
    assert [issue["fingerprint"] for issue in json.loads(report("gitlab"))] == prints


def sarif_results():
    return json.loads(report("sarif"))["runs"][0]["results"]


def test_ci_reports_give_real_paths_from_the_repositorys_root(project, monkeypatch):
    commit(project, {"shared/s.txt": '{"bashOutputMaxChar": 5000}', "pkg/.claude/x": ""})
    (project / "pkg/.claude/settings.json").symlink_to("../../shared/s.txt")
    monkeypatch.chdir("pkg")
    assert "file=shared/s.txt," in report("github")
    assert json.loads(report("gitlab"))[0]["location"]["path"] == "shared/s.txt"
    place = sarif_results()[0]["locations"][0]["physicalLocation"]
    assert place["artifactLocation"] == {"uri": "shared/s.txt"}
    assert json.loads(report("json"))[0]["path"] == ".claude/settings.json"


def test_github_spells_out_a_control_character_in_a_path(project):
    (project / NAME).rename("a\x1b[2J\n.md")
    lines = report("github").splitlines()
    assert len(lines) == 5
    assert all(line.isprintable() for line in lines)


def test_sarif_fingerprints_survive_lines_above_and_other_line_ends(project):
    def fingerprints():
        return [each["partialFingerprints"]["primaryLocationLineHash"] for each in sarif_results()]

    before = fingerprints()
    write(project, {NAME: (b"\n" + (project / NAME).read_bytes()).replace(b"\n", b"\r\n")})
    assert fingerprints() == before
    assert (len(set(before)), before[0]) == (4, "feaf2c861f01f93b:1")


def test_junit():
    suites = junitparser.JUnitXml.fromstring(report("junit").encode())
    assert [(s.name, s.tests, s.failures) for s in suites] == [(NAME, 4, 4), ("clean.md", 1, 0)]
