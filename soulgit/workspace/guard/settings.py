"""This machine's settings and modes. No committed file can set one."""

import os
import re
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.machine import urls
from soulgit.machine.folders import StrPath
from soulgit.machine.phone import checked_origin
from soulgit.machine.state import EVERY_PERSONALITY
from soulgit.results import Event
from soulgit.soul.stamps import rfc3339
from soulgit.workspace.core.context import Context, require_creator
from soulgit.workspace.core.transaction import Transaction, transaction

Duration = str | float | timedelta
"""As typed, like `30m` or `1h30m`, or a number of seconds."""

SETTINGS = (
    *("notify", "notify-format", "notify-url", "owners", "serve-url"),
    *("sign", "signing-key", "signers", "signers-since", "trusted-remote"),
)
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_PART = r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?([smhd]) ?"
_LONGEST = timedelta(days=3650)
_BOOLEANS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


@dataclass(frozen=True)
class ModeInfo:
    personality: str
    mode: str
    until: str | None


def modes(ctx: Context) -> list[ModeInfo]:
    return [ModeInfo(name, *ctx.machine.mode(name, ctx.now())) for name in ctx.covered()]


@transaction
def set_mode(tx: Transaction, mode: str, duration: Duration | None = None) -> list[ModeInfo]:
    ctx = tx.context
    require_creator(ctx.role, "set the mode")
    if mode not in ("guard", "observe"):
        raise SoulgitError("usage", f"{mode!r} is not a mode", "choose guard or observe")
    until = None
    if seconds := seconds_in(duration):
        if mode == "guard":
            raise SoulgitError("usage", "only `observe` can be given a time", "try `soulgit mode observe --for 30m`")
        until = rfc3339(ctx.now() + timedelta(seconds=seconds, microseconds=999_999))
    ctx.machine.set_mode(ctx.personality if ctx.chosen else EVERY_PERSONALITY, mode, until)
    what = f"{mode} until {until}" if until else mode
    ctx.emit(
        Event("setting", ctx.chosen or "", rfc3339(ctx.now()), f"{ctx.chosen or ctx.path}: the mode is now {what}")
    )
    return modes(ctx)


def settings(ctx: Context) -> dict[str, str | bool | None]:
    require_creator(ctx.role, "read the settings")
    return {name: ctx.machine.setting(name) for name in SETTINGS}


@transaction
def configure(tx: Transaction, name: str, value: StrPath | bool | None) -> str | bool | None:
    ctx = tx.context
    require_creator(ctx.role, "change the settings")
    name = setting_name(name)
    stored = None if value is None else _checked(ctx, name, str(value))
    with ctx.machine.state.edit() as state:
        settings = state.setdefault("settings", {})
        if stored is None:
            settings.pop(name, None)
        else:
            settings[name] = stored
        if name == "signers" and stored:
            # What is approved today was approved before anyone had to sign.
            settings.setdefault("signers-since", ctx.store.tip())
    if name == "notify-url" and stored is None:
        urls.save_urls(ctx.machine.folder, [])
    if name.startswith("notify"):
        ctx.machine.outbox.tidy()
    if name == "owners":
        ctx.emit(Event("setting", "", rfc3339(ctx.now()), f"{ctx.path}: the owners are now {stored or 'nobody'}"))
    return stored


def _checked(ctx: Context, name: str, text: str) -> str | bool:
    if not text.strip() or "\0" in text:
        raise SoulgitError("usage", f"`{name}` needs a value", f"to remove it, run `soulgit config {name} --unset`")
    if name == "owners":
        return checked_owners(text)
    if name == "notify-url":
        found = urls.checked_urls(text)
        urls.save_urls(ctx.machine.folder, found)
        return urls.shown(found)
    if name == "notify-format":
        if text.strip().lower() not in ("json", "text"):
            raise SoulgitError("usage", f"`notify-format` cannot be {text!r}", "give json or text")
        return text.strip().lower()
    if name == "serve-url":
        return checked_origin(text)
    if name == "sign":
        if (value := _BOOLEANS.get(text.strip().lower())) is None:
            raise SoulgitError("usage", f"`sign` cannot be {text!r}", "give true or false")
        return value
    if name in ("signing-key", "signers"):
        path = Path(os.path.abspath(os.path.expanduser(text)))  # noqa: PTH100, PTH111 (keeps links; never raises)
        if not os.path.isfile(path):  # noqa: PTH113
            raise SoulgitError("no_file", f"there is no file at {path}", "check the path")
        return str(path)
    if name == "signers-since":
        return _commit_named(ctx, text.strip())
    if name == "trusted-remote":
        return _remote_named(ctx, text.strip())
    return text


def checked_owners(text: str) -> str:
    """Ids, never names: anyone can choose a name."""
    owners = [word for word in re.split(r"[,;\s]+", text) if word]
    for index, owner in enumerate(owners):
        channel, colon, account = owner.partition(":")
        if not re.fullmatch(r"(?i)cli|0x[0-9a-f]{40}|[a-z][\w.-]*:[^\s@]\S*", owner):
            hint = "give ids such as telegram:1001, or cli for the terminal; `soulgit proposals` shows each sender's"
            raise SoulgitError("usage", f"{owner!r} is not an id of the form CHANNEL:ID", hint)
        owners[index] = f"{channel.lower()}:{account}" if colon else owner.lower()
    return ",".join(dict.fromkeys(owners))


def _commit_named(ctx: Context, text: str) -> str:
    """A name like `HEAD` moves, and whoever could move it could choose which commits need no signature."""
    store = ctx.store
    if number := re.fullmatch(r"[vV]([0-9]{1,9})", text):
        node = store.history.version(ctx.personality, store.tip(), int(number[1]))
        commit = node.commit if node else None
    else:
        commit = store.git.revision(text)
    if not commit or store.git.merge_base(commit, store.tip()) != commit:
        hint = "give a version such as v3, or a commit; `soulgit log` lists them"
        raise SoulgitError("no_revision", f"{text!r} is no commit of the approved branch", hint)
    return commit


def _remote_named(ctx: Context, text: str) -> str:
    if text.startswith("-"):
        raise SoulgitError("usage", f"{text!r} is not a remote", "give a remote's name or a URL")
    is_name = text.replace("-", "").replace("_", "").isalnum() and ctx.store.git.setting(f"remote.{text}.url")
    folder = os.path.expanduser(text)  # noqa: PTH111
    return os.path.abspath(folder) if not is_name and os.path.isdir(folder) else text  # noqa: PTH100, PTH112


def setting_name(name: str) -> str:
    if (known := name.strip().lower().replace("_", "-")) in SETTINGS:
        return known
    if "://" in name:  # perhaps with a secret, which is not to be echoed
        raise SoulgitError("usage", "a URL is not a setting's name", "try `soulgit config notify-url URL`")
    hint = "use `soulgit mode`" if known == "mode" else f"choose from {', '.join(SETTINGS)}"
    raise SoulgitError("usage", f"{name!r} is not a setting", hint)


def seconds_in(duration: Duration | None) -> float | None:
    if duration is None:
        return None
    if isinstance(duration, str):
        text = duration.strip().lower()
        parts = re.findall(_PART, text) if re.fullmatch(f"(?:{_PART}){{1,4}}", text) else []
        seconds = sum(float(count) * _UNITS[unit] for count, unit in parts)
    else:
        seconds = duration.total_seconds() if isinstance(duration, timedelta) else duration
    if not 0 < seconds <= _LONGEST.total_seconds():
        raise SoulgitError("usage", f"{str(duration)!r} is not a length of time", "write it like 90s, 30m, 1h30m or 2d")
    return seconds
