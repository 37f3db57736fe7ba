"""Each failure is in the form that its tool prints, in the middle of that tool's usual noise."""

import os
import random
import re
import subprocess
import sys

import pytest

from budgetlint.core.cutter import evidence
from budgetlint.core.cutter.cutter import Cutter
from budgetlint.core.output import scan
from budgetlint.core.output.output import Output
from tests.core.cutter.support import filler, focus

FAILURES = {
    "gcc": (
        "u{}.c:1:21: warning: unused variable 'n' [-Wunused-variable]\n    1 | int n;\n      | ^\n",
        """\
cart.c: In function 'total':
cart.c:4:32: error: incompatible type for argument 1 of 'price'
    4 |   return price(cart);
      |                ^~~~
cart.c:3:11: note: expected 'int' but argument is of type 'struct cart'
    3 | int price(int);
""",
    ),
    "go": (
        "=== RUN   TestError{0}\n--- PASS: TestError{0} (0.00s)\n",
        """\
=== RUN   TestTotal
    cart_test.go:153: Total() = 19, want 20
--- FAIL: TestTotal (0.00s)
""",
    ),
    "cargo": (
        "test error_{} ... ok\n",
        """\
---- total stdout ----

thread 'total' panicked at src/lib.rs:151:70:
assertion `left == right` failed
  left: [1, 2]
 right: [1, 3]
""",
    ),
    "tsc": (
        "a.ts({},14): error TS2322: Type 'string' is not assignable to type 'number'.\n",
        """\
b.ts(2,23): error TS2345: Argument of type 'Cart' is not assignable to parameter of type 'Order'.
  The types of 'item.price' are incompatible between these types.
    Type 'string' is not assignable to type 'number'.
""",
    ),
    "node": (
        "ok {0} - handles error {0}\n  ---\n  duration_ms: 0.05\n  ...\n",
        """\
not ok 151 - adds tax
  ---
  location: '/shop/cart.test.js:1:72'
  error: |-
    Expected values to be strictly deep-equal:
    + actual - expected

    + 19
    - 20
""",
    ),
    "npm": (
        "npm warn deprecated tool@1.{}.0: no longer supported\n",
        """\
npm error code ERESOLVE
npm error ERESOLVE unable to resolve dependency tree
npm error Found: react@19.0.0
npm error peer react@"^17" from cart@1.0.0
""",
    ),
    "java": (
        "INFO loading bean {}\n",
        """\
java.lang.IllegalStateException: no cart
\tat shop.Main.main(Main.java:9)
Caused by: java.lang.NumberFormatException: For input string: "x"
\tat java.base/java.lang.Integer.parseInt(Integer.java:668)
\tat shop.Cart.load(Cart.java:31)
\t... 1 more
""",
    ),
}
DRESSINGS = {
    "plain": "{}\n",
    "crlf": "{}\r\n",
    "timestamps": "2026-01-02T03:04:05.6789012Z {}\n",
    "colour": "\x1b[1m{}\x1b[0m\n",
}


def words(chance):
    return " ".join("".join(chance.choices("ghijklmnop", k=6)) for _ in range(4))


@pytest.mark.parametrize("dressing", DRESSINGS)
@pytest.mark.parametrize("tool", FAILURES)
def test_a_failure_stays_whole(tool, dressing):
    def dressed(text):
        return "".join(map(DRESSINGS[dressing].format, text.splitlines()))

    routine, failure = FAILURES[tool]
    noise = "".join(map(routine.format, range(400)))
    assert dressed(failure) in focus(dressed(noise + failure + noise)).text


def test_a_real_test_run_keeps_both_tracebacks(tmp_path):
    (tmp_path / "test_cart.py").write_text(
        "import json, unittest\n"
        "class Cart(unittest.TestCase):\n"
        "    def test_load(self): json.loads('{bad')\n"
        "    def test_total(self): self.assertEqual([1, 19], [1, 20])\n"
    )
    run = subprocess.run(
        [sys.executable, "-m", "unittest"], cwd=tmp_path, capture_output=True, text=True
    )
    report = run.stderr[run.stderr.index("ERROR: test_load") :]
    assert report in focus(filler(2000) + run.stderr + filler(2000), 4096).text


@pytest.mark.parametrize(
    "middle", ["", "Found 0 errors\n", "test_error ... ok\n", "    raise KeyError(name)\n"]
)
@pytest.mark.parametrize("end", ["", "1 failed\n"])
def test_gives_what_fit_gives_where_the_middle_holds_nothing_notable(middle, end):
    log = filler(900) + middle + filler(900) + end
    assert focus(log).text == Cutter(2048).shape(Output(log)).text


@pytest.mark.parametrize("options", [{}, {"head_lines": 100, "tail_lines": 40}])
def test_a_repeated_error_is_shown_once_with_its_count_and_hides_no_other(options):
    lines = [f"ERROR worker {n} lost job 0x{n * 7919:08x}\n" for n in range(3000)]
    lines.insert(1500, "ERROR the disk is full\n")
    text = focus(f"start\n{''.join(lines)}end\n", 8192, **options).text
    assert text.count("lost job") == 1
    assert f"{lines[0]}[3,000 lines in all are like the one above]\n" in text
    assert "ERROR the disk is full\n" in text
    assert "2,999 error lines did not fit" in text


def test_a_flood_of_different_errors_takes_fixed_memory_and_hides_no_other(monkeypatch):
    monkeypatch.setattr(evidence, "_MOST_GROUPS", 50)
    chance = random.Random(0)
    lines = [f"a.c:1: error: no member '{words(chance)}'\n" for _ in range(2000)]
    lines.insert(700, "b.c:1: error: unknown type name 'money'\n")
    found = evidence.Evidence(Output("".join(lines)))
    assert found.errors == 2001
    assert len(found.groups) <= 200
    assert lines[700] in focus("".join(lines)).text


@pytest.mark.parametrize(
    "flood",
    [
        lambda chance: f"error: job {chance.randrange(9999)} was lost",
        lambda chance: f"error: {words(chance)}",
        lambda chance: "error: " + "".join(chance.choices("gH/. -", k=30)),
    ],
    ids=["numbers", "words", "punctuation"],
)
def test_a_flood_is_sampled_but_counted_and_hides_no_other_error(flood, monkeypatch):
    monkeypatch.setattr(scan, "_BLOCK", 32_000)
    monkeypatch.setattr(scan, "_FLOOD_FROM", 500)
    chance, rare = random.Random(0), ["Found 0 errors", "Found 3 errors", "panic: no cart"]
    lines = [flood(chance) for _ in range(20_000)]
    lines[9000:9000] = rare
    output = Output("\n".join(lines))
    marked = list(scan.marked_lines(output, range(output.size), 1, samples_floods=True))
    assert len(marked) < 4000
    assert all(output.count_newlines(0, each.offset) + 1 == each.line for each in marked[::50])
    assert 20_002 <= evidence.Evidence(output).errors <= 20_003
    assert "\npanic: no cart\n" in focus(output.read()).text


@pytest.mark.parametrize(("megabytes", "keeps_far_hints"), [(7, True), (9, False)])
def test_only_a_large_log_loses_hints_far_from_its_end(megabytes, keeps_far_hints):
    steps = megabytes * 1024
    middle = ("step " * 204 + "done\n") * steps
    log = f"warning: old compiler\nerror: no disk\n{middle}warning: slow link\nerror: no binary\n"
    found = evidence.Evidence(Output(log))
    lines = sorted(group.last.line for group in found.groups.values())
    assert lines == [1] * keeps_far_hints + [2, steps + 3, steps + 4]
    assert found.errors == 2


def test_the_step_that_failed_outranks_set_up_and_clean_up():
    chance = random.Random(0)

    def step(command, ending):
        errors = "".join(f"error: {words(chance)}\n{filler(5)}" for _ in range(30))
        return f"$ {command}\n{errors}{ending}\n"

    failing = f"$ make\n{filler(300)}error: no rule for cart\n{filler(300)}exited with 2\n"
    log = step("install", "exited with 0") + failing + step("upload", "done")
    assert "error: no rule for cart" in focus(log, 1200).text


@pytest.mark.parametrize(
    "verdict",
    [
        "##[error]Process completed with exit code 1.",
        "##[error]The action could not finish",
        'The command "make" exited with 2.',
        "Build step 'Execute shell' marked build as failure",
    ],
)
def test_what_precedes_a_ci_system_s_verdict_outranks_the_job_s_last_lines(verdict):
    chance = random.Random(0)
    reason, clean_up = ("".join(f"{words(chance)}\n" for _ in range(n)) for n in (35, 900))
    assert f"{reason}{verdict}\n" in focus(f"{filler(900)}{reason}{verdict}\n{clean_up}").text


@pytest.mark.parametrize(("count", "is_kept"), [(3, True), (0, False)])
def test_a_check_s_objection_is_evidence_without_any_error(count, is_kept):
    line = f"90 files inspected, {count} offenses detected\n"
    assert (line in focus(filler(900) + line + filler(900)).text) == is_kept


def test_an_unknown_tool_s_words_are_found_above_routine_lines():
    log = f"{filler(900)}the cart is too heavy\n{filler(900, 'uploading')}exit code 1\n"
    log = f"{filler(900)}warning: old\n{log}"
    assert "the cart is too heavy" in focus(log).text


def test_red_text_is_evidence_in_any_words():
    log = f"{filler(900)}\x1b[31mzu schwer\x1b[0m\n{filler(900)}exit code 1\n"
    assert "zu schwer" in focus(log).text


def test_set_ends_stay_and_the_room_is_not_filled_for_its_own_sake():
    log = filler(3000) + "error: no such column\n" + filler(3000, "late")
    cut = focus(log, 262_144, max_lines=2000, head_lines=100, tail_lines=40)
    assert cut.text.startswith(filler(100) + "[lines 101-")
    assert cut.text.endswith("hidden]\n" + "".join(log.splitlines(keepends=True)[-40:]))
    assert "error: no such column" in cut.text
    assert cut.lines < 200


def test_an_end_that_is_not_wanted_is_left_out():
    log = f"first\n{filler(900)}error: no such column\n{filler(900)}last\n"
    assert "first" not in focus(log, head_lines=0).text
    assert "last" not in focus(log, tail_lines=0).text


def names(count):
    chance = random.Random(count)
    return ["".join(chance.choices("ghijklmnop", k=9)) for _ in range(count)]


UNUSUAL = {
    "french tests": (
        "  Réussi {} [2 ms]\n",
        "  Échoué Taxe [14 ms]\n  Message :\n   Attendu : <20>, Réel : <19>.\n",
    ),
    "japanese tests": ("tests/{}.py 成功\n", "tests/tax.py 失敗\n"),
    "german merge": (
        "automatischer Merge von src/{}.txt\n",
        "KONFLIKT (Inhalt): Merge-Konflikt in src/tax.txt\n",
    ),
    "a level": (
        "12:00:01 [shop] BIEN {0} vu\n12:00:02 [shop] BIEN {0} lu\n",
        "12:00:03 [shop] MAL tax\n",
    ),
    "a plan": ("  # queue.{} bleibt so\n    size = 3\n\n", "  # bucket.tax wird gelöscht\n"),
}


@pytest.mark.parametrize("ending", ["", "error: no such column\n" + filler(90)], ids=["", "error"])
@pytest.mark.parametrize("dressing", DRESSINGS)
@pytest.mark.parametrize("kind", UNUSUAL)
def test_a_line_unlike_those_around_it_is_kept_in_any_language(kind, dressing, ending):
    def dressed(text):
        return "".join(map(DRESSINGS[dressing].format, text.splitlines()))

    routine, unusual = UNUSUAL[kind]
    before, after = ("".join(map(routine.format, names(count))) for count in (1400, 1500))
    assert dressed(unusual) in focus(dressed(before + unusual + after + ending)).text


def test_where_no_line_is_like_another_none_stands_out():
    chance = random.Random(0)
    prose = "".join(f"{words(chance)}\n" for _ in range(3000))
    assert focus(prose).text == Cutter(2048).shape(Output(prose)).text


@pytest.mark.parametrize(
    "line",
    [
        "CONFLICT (modify/delete): tax.py deleted in HEAD\n",
        "  # aws_s3_bucket.receipts will be destroyed\n",
        "  # aws_db_instance.orders is tainted, so must be replaced\n",
    ],
)
def test_a_conflict_or_a_destruction_is_kept_also_among_lines_that_all_differ(line):
    chance = random.Random(0)
    prose = "".join(f"{words(chance)}\n" for _ in range(900))
    assert line in focus(prose + line + prose).text


def test_a_report_that_repeats_is_shown_once_with_its_count(tmp_path):
    (tmp_path / "test_shop.py").write_text(
        "import logging, pytest\n"
        "def price(order):\n"
        "    for n in range(40): logging.warning('slow query %d of order %d', n, order)\n"
        "    return {}['currency']\n"
        "@pytest.mark.parametrize('order', range(30))\n"
        "def test_price(order): assert price(order)\n"
        "def test_user(): assert {}['role']\n"
    )
    command = [sys.executable, "-m", "pytest", "-v"]
    variables = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "80"}
    run = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
    text = focus(run.stdout, 8192).text
    assert text.count("return {}['currency']") == text.count("\nWARNING ") == 1
    assert text.count("_ test_price[") == 1
    assert re.search(r"E +KeyError: 'currency'\n\[30 lines in all are like the one above\]", text)
    assert re.search(r"_ test_user _+\n[^[]*\['role'\][^[]*E +KeyError: 'role'", text)


def test_two_failures_with_one_cause_each_keep_their_error_line():
    frames = "".join(f"    at {name} ({name}.js:1:1)\n" for name in names(20))
    log = "".join(f"{filler(500)}not ok 1 {test}\nTypeError: no cart\n{frames}" for test in "ab")
    text = focus(log + filler(500), 4096).text
    assert [f"not ok 1 {test}\nTypeError: no cart\n" in text for test in "ab"] == [True, True]
    assert text.count(frames) == 1


def test_warnings_above_a_verdict_are_shown_though_they_repeat():
    warnings = "".join(f"cart.c:{n}: warning: line is too wide\n" for n in range(60))
    assert warnings[-180:] in focus(f"{filler(900)}{warnings}exit code 1\n{filler(900)}", 4096).text
