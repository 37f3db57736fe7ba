"""Our hook for Claude Code: its answers to events, its installation and its rules."""
