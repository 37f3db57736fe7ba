"""Where comments end up after an edit, and which of them suppress a finding."""

import pytest

from budgetlint.core.config.editing import remove_value, set_value
from budgetlint.core.errors import BudgetError
from budgetlint.core.syntax.editor import Editor
from budgetlint.core.syntax.edits import Edit
from budgetlint.core.syntax.json_syntax import JSON, JSONC
from budgetlint.core.syntax.python_syntax import PYTHON
from budgetlint.core.syntax.toml_syntax import TOML
from budgetlint.core.syntax.yaml_syntax import YAML
from budgetlint.lint.suppressions import suppressions_in
from tests.core.syntax.support import read

TWO = '{\n  "a": 1,  # on a\n  # above b\n  "b": 2   # on b\n}'


@pytest.mark.parametrize(("syntax", "mark"), [(PYTHON, "#"), (YAML, "#"), (JSONC, "//")])
@pytest.mark.parametrize(
    ("before", "key", "value", "after"),
    [
        (TWO, "a", None, '{\n  # above b\n  "b": 2   # on b\n}'),
        (TWO, "b", None, '{\n  "a": 1  # on a\n  # above b\n}'),
        (TWO, "c", 3, TWO.replace("2   # on b", '2,   # on b\n  "c": 3')),
        ('{"a": 1,  # on a\n "b": 2}', "b", None, '{"a": 1  # on a\n }'),
        ('{"a": 1\n , "b": 2  # on b\n}', "a", None, '{\n  "b": 2  # on b\n}'),
        ('{"a": [  # why\n  1,\n], "b": 2}', "a", 3, '{"a": 3, # why\n "b": 2}'),
    ],
)
def test_comments_in_brackets_stay_with_their_keys(syntax, mark, before, key, value, after):
    document = read(before.replace("#", mark), syntax)
    edited = set_value(document, (key,), value) if value else remove_value(document, (key,))
    assert edited.source.text == after.replace("#", mark)


@pytest.mark.parametrize(
    ("syntax", "before", "after"),
    [
        (YAML, "a:  # why\n  b: 1\n", "a: {}  # why\n"),
        (TOML, "[a]  # why\nb = 1\n", "[a]  # why\n"),
        (JSONC, '{\n "a": { // why\n  "b": 1\n }\n}', '{\n "a": { // why\n }\n}'),
    ],
)
def test_an_emptied_block_stays_for_its_comment(syntax, before, after):
    assert remove_value(read(before, syntax), ("a", "b")).source.text == after


@pytest.mark.parametrize(
    ("syntax", "before", "after"),
    [
        (YAML, "z: |\n  opus", "z: |-\n  opus\na: 5"),
        (YAML, "z: |+\n  opus\n\n", "z: |+\n  opus\n\na: 5\n"),
        (YAML, "a: |  # why\n  opus\n", "a: 5 # why\n"),
        (PYTHON, '{("z"): (1)}', '{("z"): (1), "a": 5}'),
    ],
)
def test_odd_neighbours_do_not_stop_an_edit(syntax, before, after):
    assert set_value(read(before, syntax), ("a",), 5).source.text == after


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("a: &x {b: 1}\nc: *x\n", r"`c` would change too \(do anchors"),
        ("a:\n  b: &n 1\n  c: *n\n", "an alias would lose its anchor"),
    ],
)
def test_a_refusal_gives_its_reason(text, reason):
    with pytest.raises(BudgetError, match=reason):
        set_value(read(text, YAML), ("a", "b"), 5)


@pytest.mark.parametrize(
    ("result", "reason"),
    [
        ('{"a": 9,  # on a\n"b": 5}', "`a` would change too. Edit"),
        ('{"a": 1,\n"b": 5}', "the comment on line 1 would be lost"),
        ('{"a": 1,\n"b": 5  # on a\n}', "the comment on line 1 would be separated from its key"),
        ('{"a": 1,  # on a\n"b": 6}', "would not be read as that value"),
    ],
)
def test_a_faulty_edit_is_caught(result, reason):
    class Faulty(Editor):
        def replace(self, trail, value):
            return [Edit(0, len(self.text), result)]

    document = read('{"a": 1,  # on a\n"b": 2}', PYTHON._replace(editor_class=Faulty))
    with pytest.raises(BudgetError, match=reason):
        set_value(document, ("b",), 5)


@pytest.mark.parametrize(
    ("syntax", "text", "lines"),
    [
        (TOML, "a = 1 # @\n# @\n\n[b]\nc = '''\n# @\n'''\n\" # @\" = 1", [1, 4]),
        (JSONC, '{"a": " // @", // @\n/* @ */\n// more\n"b": 1}', [1, 4]),
        (JSON, '{"a": " // @ # @"}', []),
        (YAML, "a: | # @\n  # @\n' # @': 1\n", [1]),
        (PYTHON, '{"a": f(" # @"),\n"b": 1,  # noqa # @\n}', [2]),
    ],
)
def test_only_real_comments_suppress(syntax, text, lines):
    document = read(text.replace("@", "budgetlint: ignore[unknown-key]"), syntax)
    assert [each.line for each in suppressions_in(document.source, [document])] == lines
