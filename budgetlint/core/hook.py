"""What a runtime's folder `hook/` defines. `enforce.hooks` calls it.

`events.py` has `answer(event, open_session)`: the JSON value to print for one event, or None.
`install.py` has `install(budget, allow_read=...)` and `uninstall(budget)`, which give a `Change`.
The budget is opened with the scope to change.

A hook is given its budgets and never opens one, so the rest of its runtime may import it.
"""

from collections.abc import Callable
from typing import Any

OpenSession = Callable[[str, str | None], Any]
"""Opens the runtime's own `Budget`, given the folder where the session started.

Given a sub-agent's type too, it opens that one's, or gives None if no file defines it.
"""
