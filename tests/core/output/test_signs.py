import pytest

from budgetlint.core.output import scan, signs
from budgetlint.core.output.lines import error_lines
from budgetlint.core.output.output import Output

ERRORS = """\
ERROR: link failed
\x1b[31mFAIL\x1b[0m
--- FAIL: TestParse (0.00s)
FAILED tests/test_a.py::test_b - assert 1 == 2
test_total (tests.Totals.test_total) ... FAIL
Traceback (most recent call last):
AssertionError: 1 != 2
KeyError
java.lang.NullPointerException
Exception in thread "main"
main.c:3:1: error: expected ';'
error[E0308]: mismatched types
src/a.ts(1,7): error TS2322: Type 'string' is not assignable
fatal: not a git repository
panic: runtime error
thread 'main' panicked at src/main.rs:2:5
npm ERR! code ELIFECYCLE
make: *** [Makefile:3: all] Error 2
not ok 3 - parses
=== 2 failed, 40 passed ===
time=1 level=error msg=lost
Segmentation fault (core dumped)
npm error code ERESOLVE
cart.c:(.text+0x2f): undefined reference to `round_price'
E       assert 19 == 20
./cart.go:12:2: declared and not used: price
cart.py:3:1: F401 'os' imported but unused
  12:5  error  'price' is not defined  no-undef
[ERROR] /src/Cart.java:[12,8] cannot find symbol
e: Cart.kt: (3, 1): Unresolved reference: price
cart.rb:3:in `total': undefined method `price' for nil (NoMethodError)
  ● Cart \u203a adds tax
  ✕ adds tax (3 ms)
not ok 6 reports no errors
[  FAILED  ] Cart.AddsTax (0 ms)
2/9 Test #2: cart .......***Timeout 10.01 sec
#   Failed test 'adds tax'
** (MatchError) no match of right hand side value: 1
│ Error: Unsupported argument
E: Unable to locate package libcart
sh: 1: carts: not found
cp: cannot stat 'cart': Is a directory
==7==ERROR: AddressSanitizer: heap-use-after-free
2026-01-02T03:04:05.6789012Z E   KeyError: 3
build\tRun tests\t2026-01-02T03:04:05.6789012Z ^[[31mE       assert 0^[[0m
#9 3.141 not ok 1 adds tax
\x1b[1m\x1b[31merror\x1b[0m\x1b[1m: linking failed\x1b[0m
[ERROR] total(shop.CartTest)  Time elapsed: 0.01 s  <<< ERROR!
*** Failed! Falsified (after 3 tests):
PHP Parse error:  syntax error in cart.php on line 3
Cart.hs:(3,1)-(4,9): error: [GHC-83865]
 12 | ERROR | [x] Expected 1 space after the comma
terminate called after throwing an instance of 'std::out_of_range'
  [RuntimeException]
** (Mix) Could not compile dependency :cart
stack traceback:
Execution halted
curl: (22) The requested URL returned 404
docker: Error response from daemon: no such image
Failed 2/9 subtests
##[error]The bucket is not writable
Too long with no output (exceeded 10m0s)
Finished: FAILURE
Process completed with exit code 2."""
HARMLESS = """\
test_error_handling (tests.Errors.test_error_handling) ... ok
compiling errors.py
Found 0 errors
40 passed, 0 failed
    except ValueError:
src/ERROR.md
use std::error::Error;
on_failure: retry
failed: 0
step 7 errors=0
run 7 failures: 0
interrupted by the referrer
\t\tError: err,
    raise ValueError("error: no price")
\tlog.Fatalf("FATAL: %v", err)
    // FAIL: if the cart is empty
tests/test_a.py::test_error PASSED
--- PASS: TestError (0.00s)
  ✓ reports 2 errors (3 ms)
ok 4 - TypeError: is thrown
Tests run: 4, Failures: 0, Errors: 0
# FAIL: 0
gcc -Werror -c error.c
Process completed with exit code 0."""


@pytest.mark.parametrize("line", ERRORS.split("\n") + HARMLESS.split("\n"))
def test_tells_errors_from_lines_that_only_mention_them(line):
    found = [found.number for found in error_lines(Output(f"start\n{line}\r\nend"))]
    assert found == ([2] if line in ERRORS.split("\n") else [])


@pytest.mark.parametrize(
    ("line", "sign"),
    [
        ("90 files inspected, 3 offenses detected", signs.OBJECTION),
        ("Coverage of 71% is below the threshold", signs.OBJECTION),
        ("- files were modified by this hook", signs.OBJECTION),
        (" libcart : unmet dependencies", signs.OBJECTION),
        ("cart.sh: price: unbound variable", signs.OBJECTION),
        ("[!] No podspec is in this folder", signs.OBJECTION),
        ("Err:3 stable InRelease", signs.OBJECTION),
        ("F0102 03:04:05.678 7 main.go] no cart", signs.OBJECTION),
        ("Bail out! No database", signs.OBJECTION),
        ("   ^--^ SC2086 (info): Double quote it", signs.OBJECTION),
        ("-- TYPE MISMATCH ---------- Cart.elm", signs.OBJECTION),
        ("==7== 8 bytes in 1 blocks are definitely lost in loss record 1", signs.OBJECTION),
        ("cart.c:3:1: warning: unused variable", signs.PLACED_WARNING),
        ("Files a/cart and b/cart differ", signs.COMPARISON),
        ("l.12 \\price", signs.FINDING),
        ("      ^~~~", signs.FINDING),
        ("##[section]Starting: Tests", signs.COMMAND),
        ("##[error]Bash exited with code '1'.", signs.STEP_FAILED),
    ],
)
def test_the_scan_finds_a_line_that_has_no_error_word(line, sign):
    output = Output(f"start\n{line}\nend")
    found = scan.marked_lines(output, range(output.size), 1, hints=True)
    assert [each.sign for each in found] == [sign]


@pytest.mark.parametrize("counts", [(0, 3), (3, 0)])
def test_a_count_of_zero_is_never_taken_for_another_count(counts):
    log = "".join(f"Found {n} errors\nexit code {n}\nFailures: {n}\n" for n in counts)
    assert ["3" in line.text for line in error_lines(Output(log))] == [True] * 3


def test_lines_are_found_across_blocks(monkeypatch):
    monkeypatch.setattr(scan, "_BLOCK", 1000)
    long_lines = [f"{'x' * width} error: a, error: b {'y' * 3000}" for width in range(980, 1010)]
    errors = ERRORS.split("\n") + long_lines
    found = error_lines(Output("\n".join([*errors, HARMLESS])))
    assert [line.number for line in found] == list(range(1, len(errors) + 1))
