"""Where OpenClaw keeps its roots, and which workspace each agent loads."""

import stat
from collections.abc import Sequence
from pathlib import Path

from soulgit.runtimes.openclaw import config as configs
from soulgit.runtimes.openclaw.config import CONFIG, MAIN, OLD_CONFIG, Config
from soulgit.runtimes.places import Place, doubted_by, gone, standing_in
from soulgit.runtimes.runtime import SOUL, Agent, Standing, agent_id, dig, is_file, is_folder, same_place

DATABASE = "openclaw-agent.sqlite"
_REMEDY = "put a copy of the text in its place"


def installed() -> list[Path]:
    return [configs.active_root(), configs.default_root(), *sorted(configs.user_home().glob(".openclaw-*"))]


def owns(folder: Path) -> bool:
    return (
        folder.name == ".openclaw"
        or (folder / CONFIG).is_file()
        or (folder / OLD_CONFIG).is_file()
        or any(same_place(folder, home) for home in installed())
        or any(folder.glob(f"agents/*/agent/{DATABASE}"))
        or any(folder.glob("agents/*/sessions/sessions.json"))
    )


def root_of(home: Path) -> Path:
    if home.parent.name == "agents":
        return home.parent.parent
    return home


def config_of(agent: Agent) -> Config:
    return configs.read(root_of(agent.home))


def agents(root: Path, notes: list[str]) -> list[Agent]:
    if root.parent.name == "agents" and owns(root.parent.parent):
        return [agent for agent in agents(root.parent.parent, notes) if agent.home == root]
    if not owns(root):
        return []
    config = configs.read(root)
    notes += config.problems
    found = []
    for name in config.roster:
        place = workspace(config, name)
        words = ["openclaw", _profile(root)]
        if name != MAIN:
            words.append(name)
        agent = Agent("openclaw", agent_id(*words), place.path / SOUL, config.root / "agents" / name)
        notes += filter(None, [*place.notes(), refusal(agent.soul)])
        found.append(agent)
    return found


def _profile(root: Path) -> str:
    if root.name.startswith(".openclaw-"):
        return root.name.removeprefix(".openclaw-")
    return ""


def workspace(config: Config, name: str) -> Place:
    if own := config.locator.place(dig(config.roster, name, "workspace")):
        return own
    shared = config.locator.place(config.defaults.get("workspace"))
    separate = Place(config.root / f"workspace-{name}")
    if shared:
        separate = shared.child(name)
    if name != next(iter(config.roster)):
        return separate
    inherited = shared or _default_workspace(config)
    agents = config.settings.get("agents")
    if len(config.roster) == 1:
        return inherited
    if dig(agents, "ownership") == "explicit":
        return separate
    if config.roster[name].get("default") is True or dig(agents, "entries") is None:
        return inherited
    doubt = (
        f'{config.file} has several agents, but neither a default nor `ownership: "explicit"`, so the workspace of '
        f"{name} depends on OpenClaw's version; run `openclaw doctor`"
    )
    if is_file(separate.path / SOUL):
        return separate._replace(doubt=doubt)
    return inherited._replace(doubt=doubt)


def _default_workspace(config: Config) -> Place:
    if moved := config.locator.place(config.locator.variables.get("OPENCLAW_WORKSPACE_DIR")):
        return moved
    usual = config.root / "workspace"
    # Until 2026.7 a profile's workspace lay in the default root.
    earlier = config.root.with_name(".openclaw") / f"workspace-{_profile(config.root)}"
    if _profile(config.root) and is_folder(earlier) and not is_folder(usual):
        return Place(earlier, readings=(usual,))
    return Place(usual)


def refusal(file: Path) -> str:
    """Why OpenClaw does not load this workspace file, and what to do. Empty if it does."""
    reason = _why_refused(file)
    return reason and f"{reason}; {_REMEDY}"


def _why_refused(file: Path) -> str:
    """Why OpenClaw gives the model a marker in place of this workspace file, if it does."""
    try:
        status = file.lstat()
    except OSError:
        return ""
    if stat.S_ISLNK(status.st_mode):
        kind = "a symlink"
    elif stat.S_ISREG(status.st_mode) and status.st_nlink > 1:
        kind = "a hard link"
    else:
        return ""
    return f"OpenClaw does not load {file}, because it is {kind}"


def standing(agent: Agent, adopted: Sequence[Agent]) -> Standing:
    root, name = root_of(agent.home), agent.home.name
    if not is_folder(root):
        return gone("OpenClaw", root)
    config = configs.read(root)
    place = workspace(config, name)
    found = standing_in("OpenClaw", agent, place, config.files, config.problems)
    if config.problems:
        return found
    if name not in config.roster:
        found = _after_removal(agent, config, found)
    elif found.state == "not_loaded" and not place.readings and not agent.soul.is_relative_to(root):
        # No setting names the new folder. The old one may be named by a variable that only OpenClaw is given.
        reason = f"OpenClaw loads {found.instead}, unless OPENCLAW_WORKSPACE_DIR gives it {agent.soul.parent}"
        found = found._replace(state="unsure", reason=f"{reason}; if it does, put that in {root / '.env'}")
    if found.instead is None and (reason := _why_refused(agent.soul)):
        return found._replace(state="not_loaded", reason=reason, remedy=_REMEDY)
    return doubted_by("OPENCLAW_STATE_DIR", found, configs.default_root(), agent, adopted)


def _after_removal(agent: Agent, config: Config, found: Standing) -> Standing:
    """The standing of an agent that the config no longer lists. Its workspace may have gone to another."""
    name = agent.home.name
    if any(same_place(workspace(config, other).path, agent.soul.parent) for other in config.roster):
        return Standing(depends_on=found.depends_on)
    if not is_file(config.file):
        reason = f"there is no {config.file}, so it is not known which soul the OpenClaw agent {name} loads"
        return Standing("unsure", reason, None, found.depends_on)
    reason = f"{config.file} no longer has the agent {name}, so nothing loads {agent.soul}"
    return Standing("not_loaded", reason, None, found.depends_on)
