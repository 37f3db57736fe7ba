"""Our hook for OpenCode: a plugin that gives the model a focus in place of OpenCode's own cut."""

EVENT = "tool.execute.after"
SHELL = "bash"
