import pytest

from budgetlint.core.config.editing import set_value
from budgetlint.core.errors import BudgetError
from budgetlint.core.syntax.json_syntax import JSON, JSON_WITH_COMMENTS, JSONC
from tests.core.syntax.support import at, fault, read


@pytest.mark.parametrize(
    ("text", "accepted_by"),
    [
        ('{"a": "// /*"}', [JSON, JSON_WITH_COMMENTS, JSONC]),
        ('// "\n{/* } **/"a": 1} //', [JSON_WITH_COMMENTS, JSONC]),
        ('{"a": [1, /* last */ ], }', [JSONC]),
        ('{"a": {env:N}000, "b": "{file:.\\prompts\\a.md}"}', [JSONC]),
        ("", [JSONC]),
        ("// only this", []),
        ("{,}", []),
        ('{"a": [1,,]}', []),
        ("{a: 1}", []),
        ('{"a": 1/**/2}', []),
        ("{} /*/", []),
    ],
)
def test_each_dialect_accepts_its_own(text, accepted_by):
    dialects = JSON, JSON_WITH_COMMENTS, JSONC
    assert [each for each in dialects if not read(text, each).findings] == accepted_by


def test_an_error_has_its_line_and_quotes_nothing():
    rule, line, message = fault('/* a\r\nb */ {\r\n"key": hunter2}', JSONC)
    assert (rule, line) == ("syntax-error", 3) and "hunter2" not in message


def test_a_placeholder_is_computed_and_is_not_overwritten_by_a_block():
    document = read('{"a": {file:limits.json}, "b": 1}', JSONC)
    assert (document.value, document.computed) == ({"b": 1}, {("a",)})
    with pytest.raises(BudgetError, match="`a` is computed"):
        set_value(document, ("a", "c"), 5)


def test_a_file_that_is_one_placeholder_has_no_fault_and_is_not_edited():
    document = read("{file:all.json}", JSONC)
    assert document.findings == []
    with pytest.raises(BudgetError, match="not written as literal text"):
        set_value(document, ("a",), 5)


@pytest.mark.parametrize("text", ["/**/" + "[" * 99, "[" + "1," * 300_000], ids=["deep", "wide"])
def test_limits(text):
    assert fault(text, JSONC)[0] == "input-too-large"


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ('// {\n{"a": { /* } */ "b": {env:N}, // ]\n ‸', ("key", "a", "", "b")),
        ('\ufeff{"a": "http://x", "b": ‸}', ("value", "b", "", "")),
        ('{"a": 1, /* ‸ */}', None),
        ('{"a": 1, // ‸\n}', None),
    ],
)
def test_the_path_at_a_cursor(marked, expected):
    assert at(marked, JSONC) == expected
