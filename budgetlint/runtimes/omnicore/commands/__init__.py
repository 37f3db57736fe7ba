"""The `budget` commands that exist for OmniCoreAgent alone."""
