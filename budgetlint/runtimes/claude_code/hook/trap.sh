#!/bin/sh
# Runs when a command of Claude Code's has failed; trap.py says why. Whatever goes wrong here, the
# command's output stays as it is. Python starts only for an output that is too long.
#
# trap.sh STATUS DEVICE:INODE SHELL_SCRIPT LONGEST_WHOLE BUDGET FOLDER...

SECONDS_TO_WAIT=10
LONGEST_IN_ANY_AGENT=512

export BUDGETLINT_STATUS="$1" BUDGETLINT_IDENTITY="$2" BUDGETLINT_SCRIPT="$3"
inode=${2#*:} longest=$4 budget=$5
shift 5
# Once the session has started a sub-agent, this may be its command, and its limit may be lower.
if [ -d "$BUDGETLINT_AGENTS" ] && [ "$longest" -gt "$LONGEST_IN_ANY_AGENT" ]; then
    longest=$LONGEST_IN_ANY_AGENT
fi
# The command may have set these for a Python of its own.
unset PYTHONHOME PYTHONPATH

for folder; do
    BUDGETLINT_FILE=$(
        find "$folder"/*/*/tasks -maxdepth 1 -name '*.output' -type f -inum "$inode" -size "+${longest}c"
    )
    [ -n "$BUDGETLINT_FILE" ] && break
done
[ -f "$BUDGETLINT_FILE" ] && cd "$CLAUDE_PROJECT_DIR" || exit 0
export BUDGETLINT_FILE

echo '{"hook_event_name": "CommandFailed"}' | "$budget" hook &
hook=$!
# macOS has no `timeout`.
(
    trap 'kill "$timer"; exit' TERM
    sleep "$SECONDS_TO_WAIT" &
    timer=$!
    wait "$timer" && kill -KILL "$hook"
) &
watchdog=$!
wait "$hook"
kill "$watchdog"
