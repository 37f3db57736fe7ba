"""What the runtimes' hooks share. `enforce.hooks` calls these modules of a runtime's `hook/`:

- `events.py` has `answer(event, open_session)`: the JSON value to print for one event, or None.
- `install.py` has `install(budget)` and `uninstall(budget)`, which give a `Change`. The budget is
  opened with the scope to change.
- `status.py` has `status(budget)`, which gives a `HookStatus`.

A hook is given its budgets and never opens one, so the rest of its runtime may import it.
Name a new hook's runtime and its event in `enforce.hooks`, which does not load the registry.
"""
