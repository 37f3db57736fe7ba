import json
import os
import pty
import shlex
import subprocess

import pytest

from budgetlint.runtimes.abbyfile.output.shaper import DEGRADE_NOTE
from tests.core.output.support import budgeted, numbered
from tests.support import run, write

SMALL = ("max_output_lines: 5", "head_lines: 2", "tail_lines: 2")
FINAL_ERROR = ("x" * 4000 + "\n") * 100 + "ERROR: link failed\n"
pytestmark = pytest.mark.usefixtures("project")


def preview(*arguments, input=""):
    return run("budget", "preview", *arguments, input=input)


def test_prints_the_result_alone_on_stdout_and_the_account_on_stderr(project):
    per_tool = ("per_tool:", "  run_command:", "    max_output_lines: 6")
    write(project, {"a.md": budgeted(*SMALL, *per_tool), "log": numbered(9)})
    result = preview("log", "--tool", "run_command")
    assert result.stdout == (
        "line 1\nline 2\n[… 6 lines / 63 bytes elided — full output not returned …]\nline 9"
    )
    assert result.stderr.split("\n") == [
        "head-tail: 9 lines, 63 bytes, about 35 tokens -> 4 lines, 85 bytes, about 33 tokens",
        "note: over context_budget.max_output_lines: 6 (per_tool, a.md:13)",
        "note: Abbyfile cuts this only if the command exits 0. If it fails, the model gets all "
        "of it (see --failed). `budget run` also cuts the output "
        "of a failure",
        "warning: the output grew by 22 bytes",
        "",
    ]


@pytest.mark.parametrize(
    ("options", "strategy", "place"),
    [
        ("", "head-tail", None),
        ("--tool get_instructions", None, None),
        ("--set on_overflow=spill", "spill", "/.abbyfile/"),
        ("--runtime omnicore", "offload", "/artifacts/"),
        ("--runtime claude-code --set bash.maxBytes=2000", "truncate", "/budgetlint/outputs/"),
        ("--max 1KB", "fit", "/budgetlint/outputs/"),
    ],
)
def test_fit_alone_keeps_the_runtimes_strategy_and_store(project, options, strategy, place):
    write(project, {"a.md": budgeted(*SMALL)})
    result = preview("--fit", "--save", "--json", *options.split(), input=numbered(9000))
    report = json.loads(result.stdout)
    assert (report["strategy"], report["saved"]) == (strategy, place is not None)
    if place is None:
        assert report["uri"] is None
        assert "spill read" not in report["output"]
        return
    assert place in report["uri"]
    command = shlex.split(report["output"].split("`")[1])
    first = command[-1].partition(":")[0]
    assert run("budget", *command[1:]).stdout.startswith(f"line {first}\n")


def test_fit_names_the_threshold_that_was_passed():
    options = ("--fit", "--json", "--runtime", "omnicore")
    few_bytes, many = (json.loads(preview(*options, input="a " * n).stdout) for n in (900, 9000))
    assert list(few_bytes["exceeded"]) == ["tool_offload.threshold_tokens"]
    assert len(many["exceeded"]) == 2


def test_the_final_error_is_lost_and_fit_keeps_it():
    faithful = preview("--runtime=abbyfile", input=FINAL_ERROR)
    fitted = preview("--runtime=abbyfile", "--fit", input=FINAL_ERROR)
    assert faithful.stdout == FINAL_ERROR[:262144]
    assert "cuts off the marker and the end of the output" in faithful.stderr
    assert faithful.stderr.endswith("(1 in all)\n  line 101: ERROR: link failed\n")
    assert "\nERROR: link failed\n" in fitted.stdout
    assert "warning" not in fitted.stderr


def test_colour_codes_count_but_are_only_quoted_as_text():
    result = preview("--set", "max_output_bytes=4000", input="\x1b[31mFAIL\x1b[0m\n" * 500)
    assert "/ 7000 bytes elided" in result.stdout
    assert "  line 101: \\x1b[31mFAIL\\x1b[0m\n" in result.stderr


def test_a_large_file_and_a_pipe_give_the_same_bytes(project):
    raw = b"caf\xe9 \xff\r\n" * 600_000
    write(project, {"log": raw})
    from_file, piped = preview("-q", "log", input=b""), preview("-q", input=raw)
    assert from_file.stdout == piped.stdout
    assert (piped.stdout[:800], piped.stderr) == (raw[:800], b"")
    assert preview("--set", "on_overflow=passthrough", input=raw).stdout == raw


@pytest.mark.parametrize("memory", [False, True])
def test_names_the_runtimes_uri_and_saves_only_when_asked(project, home, memory):
    write(project, {"a.md": budgeted(*SMALL, "on_overflow: spill", memory=memory)})
    named = preview(input=numbered(40))
    assert list(home.iterdir()) == []
    assert preview("--save", input=numbered(40)).stdout == named.stdout
    key = "run_command-abf1f49fd095"
    path = home / ".abbyfile/a" / (f"memory/spill-{key}.md" if memory else f"spill/{key}.txt")
    assert f" {f'memory://a/spill-{key}' if memory else f'file://{path}'}. " in named.stdout
    assert path.read_text() == numbered(40)


@pytest.mark.parametrize("save", [(), ("--save",)])
@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"config.yaml": "memory_limits: {max_value_bytes: 9}"}, "max_value_bytes is 9"),
        ({"memory": "a file in the folder's place"}, ".abbyfile/a/memory"),
    ],
)
def test_a_refused_spill_degrades(project, home, files, reason, save):
    write(project, {"a.md": budgeted(*SMALL, "on_overflow: spill", memory=True)})
    write(home / ".abbyfile/a", files)
    result = preview(*save, input=numbered(40))
    assert (result.returncode, reason in result.stderr) == (0, True)
    assert result.stdout.endswith(DEGRADE_NOTE.decode())


@pytest.mark.parametrize(
    ("tool", "text", "remark"),
    [
        ("Bash", "x" * (10 * 2**20 + 1), "stops capturing a command's output at 10 MB"),
        ("lint", "ok\n", "trims the white space"),
        ("get_instructions", "x\n" * 9, "never cuts"),
        ("run_comand", "ok", "Did you mean `run_command`?"),
        ("lint", "ok", None),
        ("read_file", "x" * (10 * 2**20) + "\n", None),
    ],
    ids=range(6),
)
def test_says_where_the_runtime_would_differ(project, tool, text, remark):
    custom = "custom_tools:\n  - {name: lint, command: ruff}\n"
    write(project, {"a.md": budgeted(*SMALL, more=custom)})
    report = json.loads(preview("--json", "--tool", tool, input=text).stdout)
    assert (
        remark in " ".join(report["notes"] + report["warnings"]) if remark else not report["notes"]
    )
    assert (report["strategy"] is None) == (len(text) < 100)


def test_names_utf_16_as_the_cause_of_odd_figures():
    assert b"looks like UTF-16" in preview(input="ERROR: a\r\n".encode("utf-16")).stderr


def test_json_fields(project):
    write(project, {"a.md": budgeted(*SMALL)})
    result = preview("--json", "--tool", "read_file", input="a\nb\nERROR: " + "c" * 93 + "\nd\ne\n")
    assert json.loads(result.stdout) == {
        "tool": "read_file",
        "strategy": "head-tail",
        "uri": None,
        "saved": False,
        "bytes_before": 109,
        "bytes_after": 71,
        "lines_before": 5,
        "lines_after": 4,
        "estimated_tokens_before": 28,
        "estimated_tokens_after": 29,
        "exceeded": {
            "context_budget.max_output_lines": {
                "value": 5,
                "origin": "frontmatter",
                "path": "a.md",
                "line": 8,
            }
        },
        "lost_error_lines": [{"line": 3, "text": "ERROR: " + "c" * 93}],
        "warnings": [],
        "notes": [],
        "output": "a\nb\n[… 2 lines / 109 bytes elided — full output not returned …]\ne",
    }


def test_a_terminal_gets_a_final_newline_and_no_control_codes():
    ours, theirs = pty.openpty()
    subprocess.run(["budget", "preview", "-q"], input=b"\x1b[2Ja\xff\tb", stdout=theirs, check=True)
    assert os.read(ours, 100) == b"\\x1b[2Ja\\xff\tb\r\n"
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("path", ["missing.log", "."])
def test_a_path_that_cannot_be_read(path):
    result = preview("-q", path)
    assert (result.returncode, result.stderr[: 8 + len(path)]) == (2, f"error: {path}:")


def test_save_says_when_there_was_nothing_to_save(project):
    write(project, {"a.md": budgeted(*SMALL)})
    assert "--save wrote nothing" in preview("--save", input=numbered(9)).stderr


def test_abbyfile_passes_a_failure_whole(project):
    result = run("budget", "preview", "--runtime", "abbyfile", "--failed", input=FINAL_ERROR)
    assert (result.returncode, result.stdout) == (0, FINAL_ERROR)
    assert "applies no budget to a command that fails" in result.stderr


def test_the_flags_of_single_runtimes_are_in_the_help_but_not_in_the_usage():
    usage, _, details = preview("--help").stdout.partition("\n\n")
    for flag in ("--overrides", "--profile", "--tokens"):
        assert (flag in usage, flag in details) == (False, True)
