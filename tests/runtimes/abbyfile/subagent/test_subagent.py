import frontmatter
import pytest
from hypothesis import given
from hypothesis import strategies as st

from budgetlint.cli.dispatch import dispatch
from budgetlint.core.contract import read_contract
from budgetlint.core.syntax.source import Source
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.abbyfile.budget import contract_of, of_agent
from budgetlint.runtimes.abbyfile.frontmatter.writing import with_frontmatter
from budgetlint.runtimes.abbyfile.instructions import instructions_of
from budgetlint.runtimes.abbyfile.subagent import render as render_file
from tests.support import agent, commit, each_case, load_cases, run, write

PLAIN = load_cases("abbyfile-subagent")[0]
TARGET = ".claude/agents/a.md"


def render(budget, version):
    return render_file(budget.state.agent, budget.name, contract_of(budget).summary_lines, version)


@pytest.fixture
def subagent(project, capsys):
    write(project, {"a.md": PLAIN["agent"]})
    return lambda *arguments: (dispatch(["subagent", *arguments]), *capsys.readouterr())


@each_case("abbyfile-subagent")
def test_recorded_cases(case, project):
    budget = of_agent(Workspace(), Source(project / "a.md", case["agent"]))
    assert render(budget, case["version"]) == case["file"]
    assert instructions_of(budget).instructions == case["instructions"]
    assert contract_of(budget) == read_contract(case["file"])


# Each right side is what yaml.v3 3.0.1 writes.
@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("日本 é, a:b", "日本 é, a:b"),
        ("=", "="),
        ("1.2.3", "1.2.3"),
        ("a #b", "'a #b'"),
        ("- x", "'- x'"),
        (" it's", "' it''s'"),
        ("1e3", '"1e3"'),
        ("1:30", '"1:30"'),
        ("n", '"n"'),
        ("null", '"null"'),
        ("2024-01-31", '"2024-01-31"'),
        ("a\tb", '"a\\tb"'),
        ("a\r\nb", '"a\\r\\nb"'),
        ("a \nb", '"a \\nb"'),
        ("a\n\tb", "|-\n    a\n    \tb"),
        ("a\n---\n", "|\n    a\n    ---"),
        ("a\n\n", "|+\n    a\n"),
        ("\n a\n\n", "|4+\n     a\n"),
    ],
)
def test_quoting(text, written):
    assert with_frontmatter({"description": text}, "B") == f"---\ndescription: {written}\n---\n\nB"


@given(st.text(st.sampled_from("a1 \n:#-'\"\\[&!|é🚀\x1b"), min_size=1))
def test_a_description_stays_text(text):
    fields = {"description": "-" + text, "tools": "Read"}
    assert frontmatter.loads(with_frontmatter(fields, "B")).metadata == fields


def test_the_installed_command_writes_the_file_and_then_finds_it_fresh(project):
    write(project, {"a.md": PLAIN["agent"]})
    assert run("budget", "subagent", "--agent-version", "1.2.0").stdout == f"wrote {TARGET}\n"
    assert (project / TARGET).read_bytes() == PLAIN["file"].encode()
    check = run("budget", "subagent", "--check")
    assert (check.returncode, check.stdout, check.stderr) == (0, f"{TARGET} is up to date\n", "")


def test_the_manifest_gives_name_version_and_place(subagent, project, monkeypatch):
    custom = "custom_tools:\n  - {name: lint, command: l}\n  - {name: grep_search, command: g}\n"
    manifest = "version: 1\nagents:\n  key: {path: src/b.md, version: 2.0.1}\n"
    write(project, {"Abbyfile": manifest, "src/b.md": agent(custom)})
    monkeypatch.chdir(project / "src")
    assert subagent()[0] == 0
    text = (project / ".claude/agents/key.md").read_text("utf-8")
    assert text.startswith("---\nname: key\ntools: Read, Bash, mcp__key__lint\n---\n")
    assert text.endswith("\n<!-- abbyfile: key v2.0.1 -->\n")


def test_installed_overrides_do_not_reach_the_file(subagent, home):
    config = "model: opus\ncontext_budget: {summary_lines: 3}\n"
    write(home / ".abbyfile/a", {"config.yaml": config, "override.md": "Other."})
    assert subagent("--agent-version", "1.2.0", "-o", "-") == (0, PLAIN["file"], "")
    assert "A ≤7-line" in subagent("--set", "summary_lines=7", "-o", "-")[1]


def test_check_fails_with_a_diff_and_writes_nothing(subagent, project):
    stale = PLAIN["file"].replace("≤25", "≤9\x1b")
    write(project, {TARGET: stale})
    code, out, err = subagent("--check")
    assert "\n-1. A ≤9\\x1b-line summary of what you did and the outcome.\n+1. A ≤25-line" in out
    assert (code, err) == (1, f"error: {TARGET} is stale. Run the same command without --check\n")
    assert (project / TARGET).read_bytes() == stale.encode()
    assert subagent("--force")[0] == 0
    assert (project / TARGET).read_bytes() == PLAIN["file"].encode()


@pytest.mark.parametrize("committed", [False, True])
def test_a_hand_edit_is_overwritten_only_with_force(subagent, project, committed):
    subagent("--agent-version", "1.2.0")
    edited = PLAIN["file"].replace("## Return Protocol", "My rule.\n\n## Return Protocol")
    (commit if committed else write)(project, {TARGET: edited})
    code, out, err = subagent()
    assert (code, "\n-My rule.\n" in out, "--force" in err) == (1, True, True)
    assert (project / TARGET).read_bytes() == edited.encode()
    assert subagent("--force")[0] == 0
    assert (project / TARGET).read_bytes() == PLAIN["file"].encode()


def test_a_file_that_we_wrote_follows_each_change_of_its_source(subagent, project):
    for prompt in ("One.", "Two.", "Three."):
        write(project, {"a.md": PLAIN["agent"] + prompt})
        assert subagent()[0] == 0
        assert prompt in (project / TARGET).read_text("utf-8")


def test_so_does_a_file_that_a_committed_source_gave(subagent, project):
    commit(project, {TARGET: PLAIN["file"]})
    commit(project, {"a.md": PLAIN["agent"] + "Later."})
    assert subagent()[0] == 0
    assert "Later." in (project / TARGET).read_text("utf-8")


def test_check_names_a_missing_file_and_other_line_endings(subagent, project):
    code, _, err = subagent("--check")
    assert (code, "does not exist" in err, (project / ".claude").exists()) == (1, True, False)
    write(project, {TARGET: PLAIN["file"].replace("\n", "\r\n")})
    code, _, err = subagent("--check")
    assert (code, "differs only in its line endings" in err) == (1, True)


@pytest.mark.parametrize("text", ["", "Mine.\n", PLAIN["file"] + "My addition.\n"], ids=len)
def test_a_file_without_the_marker_is_never_overwritten(subagent, project, text):
    write(project, {TARGET: text})
    code, _, err = subagent()
    assert (code, "marker of a generated file" in err) == (1, True)
    assert (project / TARGET).read_bytes() == text.encode()


def test_nor_is_the_source_though_it_ends_in_a_marker(subagent, project):
    write(project, {"a.md": PLAIN["agent"] + "<!-- abbyfile: a v1 -->\n"})
    code, _, err = subagent("-o", "a.md")
    assert (code, "is the agent's own source" in err) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["--agent-version", "1 --> x"], 2, "cannot be written in a one-line comment"),
        (["--agent-version", "1\n2"], 2, "cannot be written in a one-line comment"),
        (["--agent-version", "v1"], 0, "the marker reads `vv1`"),
        (["--check", "-o", "-"], 2, "--check needs a file"),
    ],
)
def test_doubtful_options(subagent, arguments, code, message):
    result = subagent(*arguments)
    assert (result[0], message in result[2]) == (code, True)


@pytest.mark.parametrize("folder", ["absent/", "."])
def test_a_folder_is_not_taken_for_the_file(subagent, project, folder):
    code, _, err = subagent("-o", folder)
    assert (code, "not a folder" in err) == (2, True)
    assert [path.name for path in project.iterdir()] == ["a.md"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_check_names_an_encoding_that_a_diff_would_not_show(subagent, project, encoding):
    write(project, {TARGET: PLAIN["file"].encode(encoding)})
    code, out, err = subagent("--check")
    assert (code, out, "is not UTF-8" in err) == (1, "", True)
    if encoding == "utf-16":  # nothing shows that it is ours to replace
        assert "is not UTF-8 text" in subagent("--force")[2]
        (project / TARGET).unlink()
    assert (subagent()[0], subagent("--check")[0]) == (0, 0)
