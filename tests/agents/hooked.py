"""What the tests of our hooks in the real programs share."""

import re
import shutil
import sys
from pathlib import Path

STEPS = "".join(f"step {n:04} went as planned\n" for n in range(1200))
ERROR = "error: no such column: total"
BUILD = f"{STEPS}{ERROR}\n{STEPS}the last line\n"


def assert_focused(text, most=8192):
    """The model has the error, the end and the path of the whole output, within the limit."""
    assert ERROR in text and "the last line" in text, text
    assert len(text.encode()) <= most
    assert BUILD.strip() in Path(re.search("saved to: (.*)", text)[1]).read_text()


def path_without_budget(sandbox):
    """A PATH that has the shell's tools and Node, but none of our commands."""
    ours = str(Path(sys.executable).parent)
    folders = sandbox.environ["PATH"].split(":")
    return ":".join(f for f in folders if f != ours and not shutil.which("budget", path=f))
