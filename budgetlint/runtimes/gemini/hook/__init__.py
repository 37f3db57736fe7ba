"""Our hook for Gemini CLI: it gives the model a focus in place of Gemini CLI's own cut."""

EVENT = "AfterTool"
SHELL = "run_shell_command"
READ = "read_file"
