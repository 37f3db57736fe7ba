"""Runs the manual.

Each page runs top to bottom in a folder that holds a copy of `examples/`. A block with
`title="PATH"` is saved as that file, in the current folder. In a `console` block each `$` line is
a shell command, and the lines under it are its merged output, where `...` stands for any text.
"""

import doctest
import re
import shutil
import subprocess

import pytest

from docs import generate
from tests.support import ROOT, write

BLOCK = re.compile(r'^(`{3,})(\w+)(?: title="(.+?)")?\n(.*?)^\1$', re.M | re.S)
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
RUNNABLE = [page for page in PAGES if re.search("```(console|pycon)", page.read_text("utf-8"))]


@pytest.mark.parametrize("page", RUNNABLE, ids=lambda page: page.name)
def test_examples_give_the_output_shown(page, project, monkeypatch):
    shutil.copytree(ROOT / "examples", project / "examples")
    monkeypatch.setenv("COLUMNS", "100")
    names = {}
    for _, language, title, body in BLOCK.findall(page.read_text("utf-8")):
        if title:
            write(".", {title: body})
        elif language == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", body, re.M):
                result = subprocess.run(
                    ["bash", "-c", command], input=b"", stdout=-1, stderr=subprocess.STDOUT
                )
                output = result.stdout.decode().rstrip() + "\n"
                if entered := re.search(r"&& cd (\S+)$", command):
                    monkeypatch.chdir(entered[1])
                matches = doctest.OutputChecker().check_output
                assert matches(shown.rstrip() + "\n", output, doctest.ELLIPSIS), (
                    f"$ {command}\n{output}"
                )
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(body, names, page.name, None, 0)
            runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
            assert not runner.run(test, clear_globs=False).failed
            names = test.globs


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = BLOCK.sub("", page.read_text("utf-8"))
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_pages_are_current():
    for name, text in generate.pages().items():
        assert (ROOT / "docs" / name).read_text("utf-8") == text, "run `make docs`"
