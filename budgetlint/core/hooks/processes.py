"""What the system tells about the agent's process. No event names the flags that it got."""

import os


def from_proc(process: int, name: str) -> str | None:
    """A file of the process under /proc. None where there is none, as on macOS."""
    try:
        with open(f"/proc/{process}/{name}", "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return None


def from_ps(process: int, column: str) -> str:
    """A column of `ps`. Empty where there is none, as on Windows."""
    if os.name == "nt":
        return ""

    import subprocess

    try:
        command = ["ps", "-ww", "-o", f"{column}=", "-p", str(process)]
        return os.fsdecode(subprocess.check_output(command, timeout=5)).strip()
    except (OSError, subprocess.SubprocessError):
        return ""


def words_of_ancestors(generations: int) -> list[str]:
    """The words in the command lines of our parent, of its parent, and so on."""
    words, process = [], os.getppid()
    for _ in range(generations):
        line = from_proc(process, "cmdline") or from_ps(process, "args").replace(" ", "\0")
        words += line.split("\0")
        status = from_proc(process, "stat")
        parent = status.rpartition(")")[2].split()[1] if status else from_ps(process, "ppid")
        if not (process := int(parent or 0)):
            break
    return words
