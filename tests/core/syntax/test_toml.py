import subprocess
import sys

import pytest

from budgetlint.core.config.editing import move_value, remove_value, set_value
from budgetlint.core.findings import apply_edits
from budgetlint.core.syntax.toml_syntax import TOML
from budgetlint.core.syntax.tree import MISMATCH
from tests.core.syntax.support import at, fault, read
from tests.support import agent, run, write

ENDINGS = pytest.mark.parametrize("newline", ["\n", "\r\n"])


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ("", {}),
        ("\ufeffa = 1", {"a": 1}),
        ("a = {\n  b.c = 1, # why\n  d = 2,\n}\n", {"a": {"b": {"c": 1}, "d": 2}}),
        ('"\\e" . \'b.c\' = "\\x41"', {"\x1b": {"b.c": "A"}}),
        ('1.5 = 1.5\n"" = true', {"1": {"5": 1.5}, "": True}),
        ("a = [0x1F, 1_000, +inf, [], [[1]]]", {"a": [31, 1000, float("inf"), [], [[1]]]}),
        ("a = [07:32, 1990-12-31 23:59:59Z]", {"a": ["07:32", "1990-12-31 23:59:59Z"]}),
        ("a = \"\"\"\n[b] # \"\\\n  x\"\"\"\"\nc = ''''d''''", {"a": '[b] # "x"', "c": "'d'"}),
        ("[[a]]\n[a.b]\nc = 1\n[z]\n[[a]]", {"a": [{"b": {"c": 1}}, {}], "z": {}}),
        ("[a.b]\n[ a ]\nc = 1", {"a": {"b": {}, "c": 1}}),
    ],
)
def test_reads_toml_1_1(text, data):
    document = read(text, TOML)
    assert (document.value, document.findings) == (data, [])


def test_places_are_true():
    text = 'a = "b 🚀"  # b\n[c]\nb = [\n  5,\n]\n'
    document = read(text, TOML)
    assert document.key_span(document.slots["c", "b"]).start == text.index("b = [")
    assert document.value_span(document.slots["c", "b", 0]).start == text.index("5")


@ENDINGS
@pytest.mark.parametrize(
    ("text", "line", "problem"),
    [
        ("hunter2 = 1\nhunter2 = [\n2]", 2, "set twice"),
        ("a = {\nhunter2 = 1,\nhunter2 = 2\n}", 3, "set twice"),
        ("[hunter2]\n\n[hunter2]\n", 3, "already defined"),
        ("a = {}\n[a.hunter2]", 2, "already defined"),
        ("\n\nignore = [\n", 3, "missing"),
        ("\ntoken = hunter2\n", 2, "malformed"),
        ('\ntoken = "hunter2\nb = 1', 2, "not closed"),
        ("\ntoken = 'hunter2\nb = 1\n", 2, "not closed"),
        ('\ntoken = """hunter2\nb = 1\n', 2, "not closed"),
        ('\n\ntoken = "\\hunter2"', 3, "escape"),
        ("\na = 64KB", 2, "extra text"),
        ("\na = 1\rb = 2", 2, "CR alone"),
        ("\na\u00a0= 1", 2, "U+00A0"),
        ("\na: 1", 2, "needs `=`"),
        ("\n[a\n", 2, "not closed"),
        ("\na = " + "9" * 5000, 2, "digits"),
    ],
)
def test_an_error_has_its_line_and_quotes_nothing(text, line, problem, newline):
    rule, found_line, message = fault(text.replace("\n", newline), TOML)
    assert (rule, found_line) == ("syntax-error", line)
    assert problem in message and "hunter2" not in message


@pytest.mark.parametrize(
    "text",
    [
        "a = " + "[" * 5000,
        "x" * 200_000 + ".a" * 500_000 + " = 1",
        f"[{'a.' * 40}a]\n{'b.' * 40}b = 1",
        "a = [" + "1," * 400_000 + "]",
    ],
    ids=["brackets", "key", "header and key", "items"],
)
def test_limits(text):
    assert fault(text, TOML)[0] == "input-too-large"


@pytest.mark.parametrize(("value", "kind"), [("5.0", "integer"), ("2020-01-01", "string")])
def test_types_stay_apart(value, kind):
    scalar = read(f"a = {value}", TOML).root.get("a").value
    assert TOML.convert(scalar, (kind,)) is MISMATCH


@ENDINGS
@pytest.mark.parametrize(
    ("before", "name", "after"),
    [
        ("z = 1 # why\n\n[t]\n", "a", "z = 1 # why\na = 5\n\n[t]\n"),
        ("# top\n\n# on t\n[t]\n", "a", "# top\n\na = 5\n\n# on t\n[t]\n"),
        ("\ufeff[t]\n", "a", "\ufeffa = 5\n\n[t]\n"),
        ("\nz = 1", "a", "\nz = 1\na = 5"),
        ("\nz = 1", "t.a", "\nz = 1\n\n[t]\na = 5"),
        ("z = 1\n", "t.my tool.a", 'z = 1\n\n[t."my tool"]\na = 5\n'),
        ("[t]\n  z = 1\n\n[t.u]\n", "t.a", "[t]\n  z = 1\n  a = 5\n\n[t.u]\n"),
        ("[t.u]\nz = 1\n\n# v\n[v]\n", "t.a", "[t.u]\nz = 1\n\n[t]\na = 5\n\n# v\n[v]\n"),
        ("t.z = 1\ny = 2\n", "t.u.a", "t.z = 1\nt.u.a = 5\ny = 2\n"),
        ("t = { u.z = 1 }\n", "t.u.a", "t = { u.z = 1, u.a = 5 }\n"),
        ("t = {\n  z = 1, # why\n}\n", "t.a", "t = {\n  z = 1, # why\n  a = 5,\n}\n"),
    ],
)
def test_set_adds_and_reset_takes_back(before, name, after, newline):
    before, after, path = (
        before.replace("\n", newline),
        after.replace("\n", newline),
        name.split("."),
    )
    changed = set_value(read(before, TOML), tuple(path), 5)
    assert changed.source.text == after
    assert remove_value(changed, tuple(path)).source.text == before


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "a = 5\n"),
        ("# note", "# note\n\na = 5"),
        ("#:schema x\n[t]\n", "#:schema x\n\na = 5\n\n[t]\n"),
        ("'a'  =  1_000  # why\n", "'a'  =  5  # why\n"),
        ("z = 1\n[a]\nb = 1\n", "z = 1\na = 5\n"),
    ],
)
def test_set_at_the_top_level(before, after):
    assert set_value(read(before, TOML), ("a",), 5).source.text == after


def test_a_moved_value_takes_its_comment():
    _, moved = move_value(read("[t]\nz = 1\na = 5  # why\n", TOML), ("t", "a"), ("a",), 5)
    assert moved.source.text == "a = 5  # why\n\n[t]\nz = 1\n"


def test_a_table_is_renamed_wherever_it_is_written():
    document = read("[a]\n[z]\n['a'.b]\n", TOML)
    fix = document.rewrite(document.root.get("a").key, "c")
    assert apply_edits(document.source.text, fix.edits) == "[c]\n[z]\n[c.b]\n"


@ENDINGS
@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("‸", ("key", "", "", "")),
        ("\ufeffa = 1\nb‸\n[t]\nc = 1", ("key", "", "b", "a t")),
        ('[t."u v"]\na = 1\n\n‸\nb =', ("key", "t.u v", "", "a b")),
        ("[t]\nu.a = 1\nu.‸", ("key", "t.u", "", "a")),
        ("[t.‸]", ("header", "t", "", "")),
        ("[t‸", ("header", "", "t", "")),
        ("[[t]]\n[[t]]\n[t.u]\n‸", ("key", "t[1].u", "", "")),
        ("a = ‸ # why", ("value", "a", "", "")),
        ('a.b = "x‸', ("value", "a.b", '"x', "")),
        ("a = { b.c = { d = 1.5, ‸ } }", ("key", "a.b.c", "", "d")),
        ("a = {\n  b = 1, # }\n  c = ‸\n}", ("value", "a.c", "", "")),
        ('a = ["x", ‸', ("value", "a[1]", "", "x")),
        ("a = [\n[t]\n‸", ("key", "t", "", "")),
        ('a = """\n[t]\n"""\n‸', ("key", "", "", "a")),
        ('a = """\n‸\n"""', None),
        ("a = 1 # ‸", None),
    ],
)
def test_the_path_at_a_cursor(marked, expected, newline):
    assert at(marked.replace("\n", newline), TOML) == expected


def test_the_parser_loads_only_when_there_is_toml():
    code = "import sys, budgetlint.core.syntax.toml_syntax; sys.exit('tomli' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("budgetlint.toml", 'exclude = ["tests/rules/"]\n\n[rules]\n', 3),
        ("budgetlint.toml", 'ignore = [\n  "no-effect",\n  5,\n]\n', 3),
        ("budgetlint.toml", "\n\nignore = [\n", 3),
        (
            "pyproject.toml",
            '[tool.budgetlint.policy]\n[tool.ruff]\nselect = ["E"]\n'
            '[tool.budgetlint]\nselect = ["E"]\n',
            5,
        ),
    ],
)
def test_an_error_in_the_options_names_its_line(project, name, text, line):
    write(project, {name: text, "a.md": agent("")})
    assert f"{name}:{line}:" in run("budgetlint").stderr


@pytest.mark.parametrize("gap", ["\n= ", " =\r\n", " # why\n = # so\n"])
def test_an_inline_table_may_break_its_line_around_the_equals_sign(gap):
    text = f"t = {{ a{gap}5, b = 1 }}\n"
    assert set_value(read(text, TOML), ("t", "a"), 7).source.text == text.replace("5", "7")
    assert read(f"a{gap}5\n", TOML).root is None
    assert read(f"{text}x = ?\n", TOML).findings[0].span.line == text.count("\n") + 1
