"""Record the baselines that a release writes: `python -m tests.releases.record_baselines BIN NAME`.

BIN is the folder with that release's commands. The inputs are every rule's bad example and the lint
cases. They are stored with the baselines in baselines/NAME.jsonl, so later changes to them do
not matter.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from budgetlint.lint.catalogue import all_rules
from tests.support import load_cases, run, write

FOLDER = Path(__file__).parent / "baselines"


def write_files(folder, files):
    write(folder, {name: text.encode(errors="surrogateescape") for name, text in files.items()})


def baseline_of(files, command):
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as home:
        write_files(folder, files)
        environment = os.environ | {"HOME": home, "BUDGETLINT_SYSTEM_ROOT": home}
        result = run(command, "--write-baseline", "baseline.json", cwd=folder, env=environment)
        assert result.returncode == 0, result.stderr
        return json.loads(Path(folder, "baseline.json").read_text())


def main(commands, name):
    inputs = {f"rule-{rule.name}": dict(rule.bad) for rule in all_rules().values()}
    inputs |= {case["id"]: case["files"] for case in load_cases("lint") if case["findings"]}
    command = Path(commands, "budgetlint").absolute()
    cases = [
        {"id": case, "files": files, "baseline": baseline_of(files, command)}
        for case, files in inputs.items()
    ]
    lines = [json.dumps(case) + "\n" for case in cases if case["baseline"]["findings"]]
    write(FOLDER, {f"{name}.jsonl": "".join(lines)})


if __name__ == "__main__":
    main(*sys.argv[1:])
