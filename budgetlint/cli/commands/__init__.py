"""The commands that runtimes share, one module each. `core/command.py` describes the form."""
