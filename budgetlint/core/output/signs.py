"""What a line of a log says: the signs by which tools report a failure, and their look-alikes.

A sign is a kind of line, such as a failed test. A hint is a sign that is no error, such as a
warning. A clue is a word that is quick to search for, and that every line with a sign holds.

The patterns are RE2's, which matches them all in one pass and has no look-around.
"""

import re
from functools import cache, lru_cache

import re2


class Sign:
    """A kind of log line, such as a failed test, with the patterns that match it."""

    def __init__(self, name: str, weight: float, patterns: tuple[str, ...], is_error: bool) -> None:
        self.name, self.patterns, self.is_error = name, patterns, is_error
        self.weight = weight
        """How likely such a line is to explain a failure, from 0 to 1."""


def _error(name: str, weight: float, *patterns: str) -> Sign:
    return Sign(name, weight, patterns, is_error=True)


def _hint(name: str, weight: float, *patterns: str) -> Sign:
    """A sign that focus uses, but that does not count as an error."""
    return Sign(name, weight, patterns, is_error=False)


_START = r"(?:^|[^\w/.\-'\"`])"  # of a word that is no part of a name, a path or a quotation
_END = r"(?:$|[^\w/.\-'\"`]|\.(?:\s|$))"
_LEAD = r"^\s*(?:\[\w+\]\s*)?"  # indentation, and a logger's level
_PLACE = r"\w\.[a-zA-Z]\w*(?:: ?\d+|\(\d+[,)]|:\[\d+)"  # main.c:3, Main.cs(3,1), Main.java:[3,1]
_EXITED = (
    r"(?i)\b(?:exit(?:ed with| ?(?:code|status|value))|(?:failed|returned) with)"
    r"(?: exit| error| code| status)*:? \(?"
)
_CROSS = "✗|✘|✖|✕|❌|\u00d7|\u2a2f"

FAILED_TEST = _error(
    "failed test",
    1.0,
    rf"{_START}FAIL(?:ED|URE)?{_END}",
    rf"{_LEAD}(?:not ok\b|(?:{_CROSS}) ?\S|● (?:[^C]|C[^o]))",  # TAP, Vitest, Jest but `● Console`
    r"(?:✗|✘|✖|❌)[] ]|(?:\.{4}|\*{3})(?:Failed|Timeout)\b| \[E\]$",  # pre-commit, CTest, Dart
    r"^[^a-zA-Z]*(?:Failure|Error)(?::\s*$| in:| \(| →| ->)",  # minitest, testthat
    r"^_{3,} (?:\S*[Tt]est|ERROR |\[doctest).* _{3,}$|^---- \S+ stdout ----",  # pytest, cargo
    r"^\s*(?:Failed \S+ \[|\[Fail\] |\[-\] .*\ds)|(?i:^\W*test \S.* failed\b)",
    r"^ERROR(?:: \w+ \(| \S+::| in \()",  # unittest, pytest, Clojure
    r"^[\s#]*Failed test\b|\*failed\*|\d: Failure$",  # Perl, EUnit, GoogleTest
    r"<<< ERROR!|Failure/Error:",  # Surefire, RSpec
    r"^\W*\*\*\* Failed!|\.\.\. ERROR$",  # QuickCheck, unittest and R
)
DIAGNOSTIC = _error(
    "diagnostic",
    1.0,
    rf"{_PLACE}.*\b(?i:error)\b(?:\[\w+\]| [A-Z]+\d+)?:(?:$|[^:])",
    r"\berror(?:\[[\w-]+\]| [A-Z]+\d+):",  # rustc, tsc, MSBuild
    rf"(?i:\[error\]|^error:?) +\S*{_PLACE}",  # Maven, sbt, Bazel
    r"^\s*\d+:\d+\s+(?:error|✖)\s|^e: \S+|^\s*error • ",  # ESLint, Kotlin, Dart
    r"^\s*(?:vet: )?\S+\.go:\d+:\d+: |^\S+:\d+:\d+: (?:[A-Z]+\d{3,4}|[CEFW]):? ",  # Go, linters
    r"undefined (?:reference to|symbol)|Undefined symbols|multiple definition of",  # linkers
    r"^CMake Error|^\* What went wrong|^\W*(?:PHP )?(?:Parse|Compilation) error\b",  # and Gradle
    r"^! (?:[\w.]+ )*(?:Error|Undefined|Emergency)",  # TeX
    r"^\S+:\(\d+,\d+\)\S* error:|^\s*\d+ \| ERROR +\|",  # GHC, PHP_CodeSniffer
)
EXCEPTION = _error(
    "exception",
    0.8,
    r"[a-zA-Z](?:Error|Exception|Failure)(?: \[\w+\])?:(?:$|\s)",
    r"^\s*[\w.$]*\w(?:Error|Exception)\s*$|\(\w[\w.:]*(?:Error|Exception)\)(?:$| \w)",
    r"^Exception\b|Traceback \(most recent|^\s*Caused by:|(?i:(?:unhandled|uncaught) exception)",
    r"^panic: |\bpanicked at\b|^Error (?:in \S|: )|^terminate called ",
    r"^\s*\[[\w\\]+Exception\]|^stack traceback:",  # PHP, Lua
    r"^\W*\*\* \((?:Mix|EXIT|exit)\b",  # Elixir
)
ASSERTION = _error(
    "assertion",
    1.0,
    r"^E {3,}\S",  # pytest
    r"(?i)\bassert\S* (?:.* )?fail(?:ed|ure)\b|\bfailed assert|XCTAssert\w* failed",
)
CRASH = _error(
    "crash",
    0.8,
    r"(?i:segmentation fault|core dumped|\bout of memory\b)|\bSIG(?:SEGV|ABRT|BUS|ILL)\b",
    r"(?:^|\d )Killed\b|\bOOMKilled\b|WARNING: DATA RACE|\w+Sanitizer: |^\w+ aborted!",
    r"\bAbort trap\b|\bIllegal instruction\b|^Execution halted|\bCRASH REPORT\b",
)
MESSAGE = _error(
    "error message",
    0.85,
    r"^\s*(?:[\w./-]+: )?(?:ERROR|[Ee]rror|FATAL|[Ff]atal(?: error)?): +\S+ \S",
    r"^\s*[\w./-]+: [Ee]rror (?:response|while|processing) |^curl: \(\d+\) ",
    r"^CONFLICT \([\w/ ]+\): ",  # git
)
ANNOTATION = _error("annotation", 0.95, r"^(?:##\[error\]|::error\b)")  # GitHub, Azure Pipelines
ERROR = _error(
    "error",
    0.6,
    rf"{_START}(?:ERROR|FATAL|PANIC|CRITICAL|FAILURES){_END}",
    rf"{_START}(?i:error|fatal|panic|fail(?:ed|ure))(?: \w?\d+)?:(?:$|[^:])",
    r"(?i)\[(?:error|fatal)\]|(?:level|severity)\"?[=:] ?\"?(?:error|fatal)",
    r"(?i)^\s*error \w|\ban error occurr?ed|\bsyntax error\b",
    r"\bERR!|^npm error |\bERR_[A-Z_]+\s|^E: ",  # npm, pnpm, apt
)
REFUSAL = _error(
    "refusal",
    0.5,
    r"(?i)no such file or directory|command not found|: not found\s*$|permission denied",
    r"(?i)connection refused|no space left on device|could not resolve",
    r"(?i)^(?:[\w./-]+: )+(?:cannot|can't|could not|unable to|failed to) ",
    r"^\W*(?:Failed to|Unable to|Could not|Cannot find|Can't \w+) ",
)
SUMMARY = _error(
    "summary",
    0.8,
    r"(?i)(?:^|[\s(])[1-9]\d* (?:tests? |specs? |examples? )?(?:errors?|fail(?:ed|ing|ures?))"
    r"(?:$|[^\w=:]|:\D*$)",
    r"\b(?:Fail(?:ed|ures)|Errors): +[1-9]|^# (?i:fail|error):? +[1-9]",
    r"(?i)^\W*(?:failed|failing) (?:tests|examples|scenarios)\b|^failures:$|^FAIL(?:$|ED \()",
    r"(?i)\btests? (?:have )?failed\b|^\W*tests in error:|^Failed [1-9]\d*/\d|\berrors occurred\b",
)
EXIT = _error(
    "exit",
    0.7,
    rf"{_EXITED}-?[1-9]",
    r"(?i)non-zero (?:exit )?(?:code|status)|\b(?:build|compilation) fail(?:ed|ure)\b",
    r"make(?:\[\d+\])?: \*\*\* ",
)
STEP_FAILED = _error(  # as a CI system says it
    "failed step",
    0.6,
    r"\" (?:failed and )?exited with [1-9]|^Build step .* marked build as failure",
    r"^(?:##\[error\]|Error: )(?:Process completed|\S+ exited) with (?:exit )?code '?[1-9]",
    r"^No output has been received|^Too long with no output",
    r"exceeded the maximum \w+ (?:time|limit)",
)
JOB_FAILED = _error("failed job", 0.1, r"\bYour build exited with [1-9]|^Finished: FAILURE")

NUMBERED = _hint("numbered failure", 0.6, rf"{_LEAD}\d+\) \S")
COMPARISON = _hint(
    "comparison",
    0.5,
    r"(?i)^\W*(?:expected|received|actual|got)\b.*:|^--- expected|\bnot satisfied",
    r"(?i)\bexpected\b.*\b(?:got|but|to (?:be|equal|eq|have))\b|\bgot\b.*\bwant\b",
    r"^\s*@@ -\d|^Diff in |^diff -|(?i:would (?:be )?reformat)|^Files .* differ$",
)
OBJECTION = _hint(  # from checks that fail without the word "error"
    "objection",
    0.5,
    r"(?i)(?:^|\s)[1-9]\d* (?:\w+ )?(?:offen[cs]es?|problems?|issues?|violations?)(?:$|[\s.,:])",
    r"(?i)\bcoverage\b.*\b(?:below|less than|not me+t)\b|\b(?:issues|problems) (?:were )?found",
    r"(?i)\btreated as errors?\b|\bfiles were modified\b|^\W*(?:errors|problem \d+):?$",
    r"(?i)\b(?:unmet|conflicting|unresolved) dependenc|\bno matching (?:distribution|version)",
    r"(?i)\bcould not (?:be (?:found|resolved)|find)\b|\bis not recognized as\b|\bunbound variable",
    r"(?i)^\W*(?:\S+ ){1,4}(?:failed|errored)(?:$|[.!:]| (?:for|with|in|at|on|after|due) )",
    r"^(?:\[!\]|!) +[A-Z]|^Err:\d|^[EF]\d{4} \d\d:|^Bail ?out|\.\.\. WARNING$|\sTIMEOUT\s",
    r"^\s*\^-*\^? SC\d|^-- [A-Z ]+ -{5,} \S|\bdefinitely lost in\b",  # ShellCheck, Elm, Valgrind
    r"^\s*# \S.* (?:will be destroyed|(?:must|will) be replaced)",  # Terraform, OpenTofu
)
FINDING = _hint(
    "finding",
    0.4,
    rf"{_LEAD}\S*{_PLACE}[\d:,)]*[:)] *[^\s\d]|\bat (?:\S+ )?line \d+|^\s*--> \S+:\d+",
    rf"^(?:\w+: |rspec )?\S*{_PLACE}[\d:]*(?::$|:? +[^\s\d])|^(?:In \S+|\S+:) line \d+:",
    r"^l\.\d+ |^\s*\^[~^-]*$",  # TeX's place, and a pointer under source code
)
RED = _hint("red", 0.4)  # the colour says so, in any tool's words
UNUSUAL = _hint("unusual", 0.3)  # it is unlike the many lines around it, in any language
TROUBLE = _hint(
    "trouble",
    0.22,
    rf"(?i){_START}(?:errors?|fail(?:ed|ures?|s|ing)?|fatal|exception|abort(?:ed|ing)){_END}",
    rf"(?i){_START}(?:timed out|invalid|broken|denied|forbidden|rejected|crashed|exceeded){_END}",
    r"(?i)\b(?:incompatible|unsupported|unrecogni[sz]ed|incorrect|no such|not allowed|too long)\s",
    r"(?i)\b(?:cannot|can't|could not|couldn't|unable to|does not|not found|not defined)\b",
    r"(?i)\b(?:unexpected|undefined|unknown|illegal|missing|mismatch|violations?)\s",
)
FRAME = _hint(
    "stack frame",
    0.1,
    rf"{_LEAD}(?:at|from) .*(?:\.\w+:\d+|\(.*\)$)|^\s*File \".*\", line \d|:\d+:in [`'].*'$",
    r"^\s*#\d+ +(?:0x|/)|^\s+\S+:\d+ \+0x|^\s*# \S+:\d+:in |^\s*in (?:function|call from) \S+ \(",
)
PLACED_WARNING = _hint(  # many checks fail on these
    "warning with a place", 0.12, rf"(?i){_PLACE}.*\bwarn|\bwarn.*{_PLACE}|^\s*[\d:-]+\s+warning "
)
WARNING = _hint("warning", 0.05, r"(?i)\bwarn(?:ing)?\b|\wWarning: |\d: note: ")

COMMAND = _hint("command", 0, r"^(?:\$ |##\[group\]Run |##\[section\]Starting: |Step \d+/\d+ : )\S")
SUCCESS = _hint("success", 0, rf"{_EXITED}0\b")
PASSED = _hint(
    "passed",
    0,
    rf"{_LEAD}(?:✓|✔|√|ok\s|(?:--- )?(?:PASS(?:ED)?|SKIP(?:PED)?|XFAIL)\b|=== (?:RUN|PAUSE|CONT))",
    r"\.\.\. ?(?:ok|skipped|ignored)\b|\D\s(?:PASSED|SKIPPED|XFAIL)\b|\[ +(?:OK|RUN) +\]",
    r"\bPassed +\d+\.\d|' passed \(",  # CTest, XCTest
)
SOURCE = _hint(
    "source code",
    0,
    r"^[\s+>-]*(?:raise|throw|except|catch|return|def|class|func|fn|if|let|const|var|echo) ",
    r"^[\s+>-]*(?:(?:import|from|use) [\w.:{*]+(?:$|[^:]$| [^e])|# ?(?:define|include) |//|/\*)",
    r"^\s*\w+:\s+[\w.&\"]+(?:\(.*\))?,\s*$",  # a field of a literal
    r"^\s*(?:[\w.]+ :?= )?[\w.:]+!?\(.*[\"'].*\)[;,]?\s*$",  # a call with a string
)
NO_ERRORS = _hint(
    "no errors",
    0,
    r"(?i)(?:^|[\s(])0 (?:\w+ )?(?:errors?|fail(?:ed|ures?|ing))\b",
    r"(?i)^(?:.*, )?\W*(?:found )?0 (?:offen[cs]es|problems|issues|violations)(?: \w+)?\.?$",
    r"(?i)\b(?:errors?|fail(?:ed|ures?)?)\"?(?:[:=]\s*| +)(?:0|null|none|nil|false)(?:$|[\s,;})])",
)

TOLD_BY_NUMBERS = frozenset((SUMMARY, NO_ERRORS, EXIT, STEP_FAILED, JOB_FAILED, SUCCESS))
"""The signs that depend on a line's numbers, so that the verdict cannot be reused."""

# A line takes the first sign that it matches, so each look-alike stands above what it imitates.
_ERRORS_AND_LOOK_ALIKES = (
    *(COMMAND, STEP_FAILED, JOB_FAILED, SUCCESS, PASSED, FRAME, SOURCE),
    *(SUMMARY, DIAGNOSTIC, ASSERTION, EXCEPTION),
    *(NO_ERRORS, ANNOTATION, EXIT, FAILED_TEST, CRASH, MESSAGE, ERROR, REFUSAL),
)
_HINTS = (NUMBERED, OBJECTION, PLACED_WARNING, WARNING, COMPARISON, FINDING, TROUBLE)

# Every line with a sign holds one of these, even among colour codes. Few other lines do.
_ERROR_CLUES = (
    r"(?i:error|fail|fatal|panic|exception|traceback|critical|segmentation|core dumped|exit",
    r"out of memory|no such file|not found|denied|refused|no space|undefined|non-zero|killed",
    r"aborted|multiple def|went wrong|caused by|could not|cannot|can't|unable to)",
    rf"ERR|not ok|SIG[SABI]|DATA RACE|Sanitizer|: \*\*\* |\*\*\*T|{_CROSS}|●|___ ",
    r"stdout ----|\[[E-]\]|\*\* \(|curl: \(|terminate called|Abort trap|Illegal ins|halted|CRASH",
    r"CONFLICT \(|returned with|[Nn]o output|exceeded the max",
    r"E   |\b[Ee]: |mE: |Emergency|\.go:\d+:\d|:\d+: [A-Z]+(?:\d|: )",
)
_RED = r"\x1b\[(?:\d+;)*[39]1(?:;\d)?m"
_HINT_CLUES = (
    r"(?i:expected|received|actual|\bgot\b|satisfied|reformat|couldn't|timed out|invalid|does not",
    r"not defined|unknown|illegal|missing|mismatch|violation|warn|offen[cs]e|problem|issue",
    r"were modified|dependenc|no matching|recogni[sz]ed|unbound|abort|broken|forbidden|rejected",
    r"crashed|exceeded|incompatible|unsupported|incorrect|no such|not allowed|too long|coverage)",
    r"be destroyed|be replaced",
    r"! |\[!\]|Err:|[EF]\d{4} |Bail|TIMEOUT|\^|-- [A-Z ]+ -|lost in|diff -| differ|l\.\d+ ",
    rf"note: |line \d|\d\) |@@ -|Diff in|{_PLACE}|\$ |\]Run |\]Start|Step \d|{_RED}",
)

_RED_WORDS = re.compile(rf"{_RED}(?:\x1b\[\d+m)*[^\x1b\w]*[A-Za-z]".encode())
_CODES = re.compile(rb"\x1b(?:\[[0-?]*[ -/]*[@-~]|\(B)")
_SPELT_CODES = re.compile(rb"\^\[\[[\d;]*m")  # as `gh run view` prints them
_PREFIX = re.compile(
    rb"""(?: (?:[^\t\n]*\t[^\t\n]*\t)? (?:\xef\xbb\xbf)?            # the columns of `gh run view`
             \[? (?:\d{4}-\d\d-\d\d[T ])? \d\d:\d\d:\d\d[\d.,]*Z? \]? (?:\ |$) )?
         (?: \#\d+\ \d+\.\d+\ | [\w.-]+[-_]\d+\ +\|\                # Docker, Compose
           | [@\w/-]+:(?:build|test|lint):\ | \xe2\x94\x82\  )?     # Turborepo, a box's side
    """,
    re.VERBOSE,
)


def message_of(line: bytes) -> bytes:
    """A line without its colour codes, and without what a CI system puts before it."""
    if b"\x1b" in line:
        line = _CODES.sub(b"", line)
    if b"^[[" in line:
        line = _SPELT_CODES.sub(b"", line)
    return _PREFIX.sub(b"", line, 1).rstrip().replace(b"\r", b"\n")


@lru_cache(maxsize=4096)
def sign_of(message: bytes, *, hints: bool = True) -> Sign | None:
    # In two sets, since RE2 builds states as it goes, and one set would need many more.
    for signs in (_ERRORS_AND_LOOK_ALIKES, _HINTS) if hints else (_ERRORS_AND_LOOK_ALIKES,):
        if matched := _matcher(signs).Match(message):
            return signs[min(matched)]
    return None


def with_colour(sign: Sign | None, line: bytes) -> Sign | None:
    """The line's sign, or RED if it is red and has only a faint sign or none."""
    is_faint = sign is None or 0 < sign.weight < RED.weight
    return RED if is_faint and _RED_WORDS.search(line) else sign


def clues(*, hints: bool) -> bytes:
    """A pattern that finds the lines worth asking `sign_of` about."""
    return "|".join(_ERROR_CLUES + _HINT_CLUES if hints else _ERROR_CLUES).encode()


@cache
def compiled(pattern: bytes) -> re.Pattern[bytes]:
    result: re.Pattern[bytes] = re2.compile(pattern, _options())
    return result


@cache
def _matcher(signs: tuple[Sign, ...]) -> re2.Set:
    matcher = re2.Set.SearchSet(_options())
    for sign in signs:
        matcher.Add(("(?m)" + "|".join(f"(?:{each})" for each in sign.patterns)).encode())
    matcher.Compile()
    return matcher


def _options() -> re2.Options:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1  # a log need not be UTF-8
    options.max_mem = 32 * 1024**2
    return options
