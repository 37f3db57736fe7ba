"""Lines that are always kept, and commands that are never cut."""

import json
import os

import pytest

from budgetlint.core.budget import Selection
from budgetlint.core.cutter.cutter import Cutter
from budgetlint.core.output.options import OutputOptions, output_options
from budgetlint.core.output.output import Output
from budgetlint.core.output.plain_text import plain_text
from budgetlint.enforce.gateway.limits import Allowance, gateway_limits
from budgetlint.runtimes.registry import open_budget
from tests.core.cutter.support import filler, focus
from tests.core.cutter.test_diffs import file_diff, hunk
from tests.support import run, write

pytestmark = pytest.mark.usefixtures("project")

WANTED = "step 1500 done\n"
OPTIONS = '[output]\nkeep-lines = ["^STEP 1500 done$"]\nnever-cut = ["seq 1"]\n'


@pytest.mark.parametrize("mode", [False, True])
@pytest.mark.parametrize("line", [WANTED, "\x1b[1mstep\x1b[0m 1500 done\r\n"])
def test_a_wanted_line_outranks_the_ends_and_the_errors(mode, line):
    errors = "".join(f"error: no {'x' * (n % 50)}\n" for n in range(500))
    log = f"{errors}{filler(900)}{line}{filler(900)}{errors}"
    cutter = Cutter(1024, focus=mode, keep_lines=["^step 1500 done$"], clean=plain_text)
    assert plain_text(line.encode()) in cutter.shape(Output(log)).data


def test_too_many_wanted_lines_leave_room_for_the_error_and_say_so():
    log = filler(3000) + "error: no such column\n" + filler(3000, "late")
    text = focus(log, keep_lines=["^step .*7 done"]).text
    first_hidden = next(n for n in range(7, 3000, 10) if f"\nstep {n} done" not in text)
    assert f"[from line {first_hidden + 1} on, not all lines that match `keep-lines` fit]" in text
    assert (first_hidden > 100, "no such column" in text) == (True, True)


def test_a_wanted_line_brings_its_hunk_and_file():
    diff = "".join(file_diff(f"part{n}.py", 2, 2) + hunk(f"x{n}", 9) for n in range(60))
    text = focus(diff, keep_lines=["x41$"]).text
    assert hunk("x41", 9) in text
    assert text.partition(hunk("x41", 9))[0].rpartition("+++ ")[2].startswith("b/part41.py")


@pytest.mark.parametrize("indent", [None, 1])
def test_a_wanted_text_is_kept_in_json(indent):
    rows = json.dumps([{"name": f"row{n}"} for n in range(5000)], indent=indent)
    assert '"name": "row2500"' in focus(rows, keep_lines=["row2500"]).text


@pytest.mark.parametrize(
    ("command_line", "is_uncut"),
    [
        ("terraform plan", True),
        ("terraform  plan -out x 2>&1 | tee log", True),
        ("cd infra&&TF_LOG=1 sudo /usr/bin/terraform 'plan'", True),
        ("echo start\nif true; then terraform \\\n plan; fi", True),
        ("budget run --max 8KB -- bash -lc 'terraform plan'", True),
        ("git diff main --stat", True),
        ("terraform plan; echo it's", True),
        ("BUDGET_UNCUT=1 pytest", True),
        ("cd x && env BUDGET_UNCUT=true pytest", True),
        ("export BUDGET_UNCUT=1; pytest", True),
        ("terraform planet", False),
        ("terraform", False),
        ("echo terraform plan", False),
        ("git diff main", False),
        ("BUDGET_UNCUT=0 pytest", False),
        ("grep -r BUDGET_UNCUT=1 .", False),
        ("", False),
    ],
)
def test_which_commands_are_uncut(command_line, is_uncut):
    options = OutputOptions(never_cut=["terraform plan", "git * --stat"])
    assert options.is_uncut(command_line) == is_uncut


def test_the_lists_add_to_those_of_an_extended_file(project):
    own = '[tool.budgetlint]\nextend = "base.toml"\noutput.never-cut = ["make"]\n'
    write(project, {"pyproject.toml": own, "base.toml": OPTIONS, "src/a": ""})
    options = output_options(project / "src")
    assert (options.keep_lines, options.never_cut) == (("^STEP 1500 done$",), ("seq 1", "make"))


@pytest.mark.parametrize("words", ["run --max 1KB -- cat log", "preview --max 1KB log"])
def test_the_commands_keep_wanted_lines(project, words):
    write(project, {"budgetlint.toml": OPTIONS, "log": filler(3000)})
    text = run("budget", *words.split()).stdout
    assert (WANTED in text, len(text) <= 1024) == (True, True)


def test_run_leaves_an_uncut_command_whole(project):
    write(project, {"budgetlint.toml": OPTIONS})
    prefix, whole = ("budget", "run", "--max", "1KB", "--"), run("seq", "9999").stdout
    assert run(*prefix, "seq", "1", "9999").stdout == whole
    assert run(*prefix, "seq", "9999", env=os.environ | {"BUDGET_UNCUT": "1"}).stdout == whole
    assert run(*prefix, "seq", "9999").stdout != whole


def test_the_gateway_follows_the_options(project, monkeypatch):
    def shown():
        budget, options = open_budget(Selection(project)), output_options(project)
        limits = gateway_limits(budget, print, max_bytes=1024, options=options)
        return Allowance(limits, "t").share([[filler(3000)]])[0] or filler(3000)

    write(project, {"budgetlint.toml": OPTIONS})
    assert (WANTED in shown(), len(shown()) <= 1024) == (True, True)
    monkeypatch.setenv("BUDGET_UNCUT", "1")
    assert shown() == filler(3000)


@pytest.mark.parametrize("value", ['["("]', '"step"'])
def test_faulty_options_stop_the_linter_but_no_command(project, value):
    write(project, {"budgetlint.toml": f"[output]\nkeep-lines = {value}\n", "a.md": ""})
    result, linted = run("budget", "run", "--", "echo", "ran"), run("budgetlint", "a.md")
    assert (result.returncode, result.stdout, linted.returncode) == (0, "ran\n", 2)
    assert "budgetlint.toml:2:" in result.stderr
    assert "budgetlint.toml:2:" in linted.stderr
