"""What OpenClaw cuts as it loads the workspace's files."""

from pathlib import Path

from soulgit.runtimes.config import size_setting
from soulgit.runtimes.files import Cap, head_of
from soulgit.runtimes.limits import cut, file_warning, not_utf8, past_cap, utf16_length, warning
from soulgit.runtimes.openclaw import homes
from soulgit.runtimes.openclaw.config import CONFIG
from soulgit.runtimes.runtime import SOUL, Agent, is_file, same_place
from soulgit.soul.document import Soul
from soulgit.soul.finding import Finding

# The files draw on one total, in this order.
_ORDER = ("AGENTS.md", SOUL, "IDENTITY.md", "USER.md", "BOOTSTRAP.md", "MEMORY.md")
_MISSED_IF_ABSENT = _ORDER[:3]
_EACH = 20_000
_TOTAL = 60_000
_USER = 4_000
_SMALLEST_BUDGET = 64
# The notice that replaces what is cut comes out of the budget. This is its length without its three numbers.
_NOTICE_LENGTH = 92


def check(soul: Soul, home: Path | None) -> list[Finding]:
    if findings := not_utf8("OpenClaw", soul):
        return findings
    limit = Cap(_EACH, f"bootstrapMaxChars in {CONFIG}")
    if home and (agents := homes.agents(home, [])):
        limit = cap(agents[0], agents[0].soul) or limit
    if limit.effect == "drops":
        return [warning("openclaw-drops", "OpenClaw would load no soul: AGENTS.md uses up bootstrapTotalMaxChars")]
    budget = limit.limit
    text = soul.text.replace("\n", soul.form.newline).rstrip()
    if soul.form.bom:
        text = f"\ufeff{text}"
    size = utf16_length(text)
    if size <= budget:
        return []
    room = max(0, budget - _NOTICE_LENGTH - len(f"{budget * 3 // 4}{budget // 4}{size}"))
    units = text.encode("utf-16-le")

    def offset(unit: int) -> int:
        before = units[: 2 * unit].decode("utf-16-le", errors="ignore")
        return len(before.replace(soul.form.newline, "\n").removeprefix("\ufeff"))

    lost = range(offset(room * 3 // 4), offset(size - room // 4))
    return [cut("OpenClaw", soul, lost, size, budget, limit.setting)]


def cap(agent: Agent, file: Path) -> Cap | None:
    workspace = agent.soul.parent
    is_personal = file.name == "USER.md" and same_place(file.parent.parent, workspace / "users")
    if not is_personal and not (file.name in _ORDER and same_place(file.parent, workspace)):
        return None
    config = homes.config_of(agent)
    own = config.defaults | config.roster.get(agent.home.name, {})
    each = size_setting(own.get("bootstrapMaxChars")) or _EACH
    total = size_setting(own.get("bootstrapTotalMaxChars")) or _TOTAL
    limits = dict.fromkeys(_ORDER, each) | {"USER.md": min(each, _USER)}
    if is_personal:
        return Cap(limits["USER.md"], effect="drops", total=total)
    before = _ORDER[: _ORDER.index(file.name)]
    used = min(total, sum(min(_drawn(workspace / name), limits[name]) for name in before))
    setting = f"bootstrapTotalMaxChars in {config.file.name}"
    if total - used < _SMALLEST_BUDGET:
        return Cap(0, setting, "drops", total=total, others_use=used)
    if total - used < limits[file.name]:
        return Cap(total - used, setting, total=total, others_use=used)
    if limits[file.name] < each:
        return Cap(_USER, total=total)
    return Cap(each, f"bootstrapMaxChars in {config.file.name}", total=total)


def _drawn(file: Path) -> int:
    if file.name in _MISSED_IF_ABSENT and not is_file(file):
        return utf16_length(f"[MISSING] Expected at: {file}".encode(errors="replace").decode())
    return _size(head_of(file))


def _size(data: bytes) -> int:
    return utf16_length(data.decode(errors="replace").rstrip())


def check_file(agent: Agent, file: Path, data: bytes) -> list[Finding]:
    limit = cap(agent, file)
    if limit and (reason := homes.refusal(file)):
        return [file_warning("openclaw-drops", file, reason)]
    return past_cap("OpenClaw", file, _size(data), limit)
