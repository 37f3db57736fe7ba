"""Codex CLI, as of version 0.177.4."""
