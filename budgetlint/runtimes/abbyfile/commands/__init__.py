"""The `budget` commands that exist for Abbyfile alone."""
