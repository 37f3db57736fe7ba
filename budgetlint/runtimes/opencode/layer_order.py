"""Every place from which OpenCode reads settings, in the order in which it merges them."""

from pathlib import Path

from budgetlint.core.budget_spec import Place
from budgetlint.core.workspace import Workspace, absolute
from budgetlint.runtimes.opencode import places
from budgetlint.runtimes.opencode.agent_file import agent_files_in
from budgetlint.runtimes.opencode.places import FILE_NAMES, FOLDER_NAME, NO_PROJECT_FILES


def layer_order(start: Path, workspace: Workspace) -> tuple[list[Place], dict[Path, str]]:
    """Return the places, the weakest first, and the name of each agent in Markdown among them."""
    ignored = f"{NO_PROJECT_FILES} is set" if places.is_on(NO_PROJECT_FILES, workspace) else ""
    project = places.project_folders(start, workspace)
    user, extra = places.user_folder(workspace), places.extra_folder(start, workspace)
    order = []
    if user:
        order += [Place("user", user / name) for name in (places.OLD_USER_FILE_NAME, *FILE_NAMES)]
    if custom := workspace.environ.get("OPENCODE_CONFIG"):
        order.append(Place("custom", absolute(start / custom)))
    for folder in reversed(project):
        order += [Place("project", folder / name, ignored) for name in FILE_NAMES]

    # Here the order turns round: the farthest folder wins, and the one in HOME beats them.
    folders = {user: ("user", "")} if user else {}
    folders |= {folder / FOLDER_NAME: ("project", ignored) for folder in project}
    if workspace.home:
        folders[workspace.home / FOLDER_NAME] = "home", ""
    if extra:
        if folders.get(extra) == ("project", ignored) and ignored:
            del folders[extra]  # else a folder counts at its first place
        folders[extra] = "custom", ""
    agent_names: dict[Path, str] = {}
    for folder, (scope, reason) in folders.items():
        if scope != "user":
            order += [Place(scope, folder / name, reason) for name in FILE_NAMES]
        agents = agent_files_in(folder, workspace)
        agent_names |= agents
        order += [Place("frontmatter", path, reason) for path in agents]

    if managed := places.managed_folder(workspace):
        order += [Place("managed", managed / name) for name in FILE_NAMES]
    # A file that OpenCode reads twice counts at its later place.
    by_path = {place.path: place for place in reversed(order)}
    return [*reversed(by_path.values())], agent_names
