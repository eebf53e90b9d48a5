"""`soulgit.toml`: the settings that every clone shares."""

import re
import tomllib
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import lru_cache
from typing import Any

from soulgit.errors import SoulgitError
from soulgit.soul.encoding import decode
from soulgit.soul.schema import Limits, section_key
from soulgit.store.layout import CONFIG, is_id
from soulgit.store.patterns import ALLOWABLE, TIERS, Policy, name_fault

FORMAT = 2
"""The newest that this release reads. A workspace keeps format 1 until a policy is first set."""

_MOST_WILDCARDS = 6


@dataclass(frozen=True)
class Config:
    branch: str = "main"
    limits: Limits = field(default_factory=Limits)
    drift: float = 0.5
    """Reflection proposes the genesis as the purpose when alignment is below this."""
    demo: bool = False
    overlays: Mapping[str, object] = field(default_factory=dict)
    policies: Mapping[str, Policy] = field(default_factory=dict)
    format: int = 0
    """0 where no file was read."""

    def policy(self, personality: str) -> Policy:
        return self.policies.get(personality) or Policy()


@lru_cache(maxsize=16)
def parse_config(data: bytes) -> Config:
    text, _ = decode(data, CONFIG)
    try:
        table = _respelled(tomllib.loads(text), str.lower)
    except (ValueError, RecursionError) as error:
        raise _invalid(f"is not valid TOML: {error}{_lookalike(text, str(error))}") from None
    if "format" not in table:
        raise _invalid("has no `format = 1` line")
    if _typed(table, "format", int, FORMAT) > FORMAT:
        raise SoulgitError(
            "newer_format",
            f"this workspace has format {table['format']}, and this soulgit reads up to format {FORMAT}",
            "upgrade soulgit; the workspace has not been touched",
        )
    _only(table, "format", "branch", "demo", "limits", "thresholds", "overlays", "policy")
    if "policy" in table and table["format"] < 2:
        raise _invalid("has a policy, which needs `format = 2`")
    limits = _respelled(_typed(table, "limits", dict, {}), section_key)
    _only(limits, *(limit.name for limit in fields(Limits)))
    thresholds = _respelled(_typed(table, "thresholds", dict, {}), str.lower)
    _only(thresholds, "drift")
    drift = _typed(thresholds, "drift", float, Config.drift)
    if not 0 <= drift <= 1:
        raise _invalid(f"sets `drift` to {drift}, which is not from 0 to 1")
    return Config(
        branch=_typed(table, "branch", str, Config.branch).strip(),
        limits=Limits(**{name: _typed(limits, name, int, 0) for name in limits}),
        drift=drift,
        demo=_typed(table, "demo", bool, False),
        overlays=_typed(table, "overlays", dict, {}),
        policies=_policies(_respelled(_typed(table, "policy", dict, {}), str.lower)),
        format=table["format"],
    )


def with_policies(data: bytes, policies: Mapping[str, Policy]) -> bytes:
    """The file with these personalities' policies replaced, as format 2. Its comments and other values stay."""
    import tomlkit

    text, form = decode(data, CONFIG)
    document = tomlkit.parse(text)
    document[_as_spelled(document, "format")] = FORMAT
    tables = document.setdefault(_as_spelled(document, "policy"), tomlkit.table(is_super_table=True))
    for personality, policy in policies.items():
        key = _as_spelled(tables, personality)
        if policy == Policy():
            tables.pop(key, None)
            continue
        table = tables.setdefault(key, tomlkit.table())
        lists = {"allow": list(policy.allow)}
        for tier in TIERS:
            lists[tier] = [pattern for pattern, own in policy.files if own == tier]
        for name, values in lists.items():
            if not values:
                table.pop(_as_spelled(table, name), None)
            elif table.get(_as_spelled(table, name)) != values:
                table[_as_spelled(table, name)] = tomlkit.item(values).multiline(len(values) > 3)
    return form.encode(tomlkit.dumps(document))


def pattern_fault(pattern: str) -> str | None:
    """Why a pattern cannot be used. It reads after "it"."""
    if pattern.startswith(("/", "~")):
        return "leads out of the agent's folder"
    if pattern.count("*") > _MOST_WILDCARDS:
        return f"has more than {_MOST_WILDCARDS} wildcards"
    return name_fault(pattern)


def _policies(tables: dict[str, Any]) -> dict[str, Policy]:
    policies = {}
    for personality in tables:
        if not is_id(personality):
            raise _invalid(f"has a policy for {personality!r}, which is not a personality id")
        table = _respelled(_typed(tables, personality, dict, {}), str.lower)
        _only(table, "allow", *TIERS)
        allow = _texts(table, "allow")
        if unknown := set(allow) - set(ALLOWABLE):
            raise _invalid(f"allows {min(unknown)!r}, where it takes {' or '.join(ALLOWABLE)}")
        files = tuple((pattern, tier) for tier in TIERS for pattern in _texts(table, tier))
        for pattern, _ in files:
            if fault := pattern_fault(pattern):
                raise _invalid(f"has the pattern {pattern!r}, which {fault}")
        policies[personality] = Policy(files, allow)
    return policies


def _texts(table: dict[str, Any], key: str) -> tuple[str, ...]:
    values = table.get(key, [])
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise _invalid(f'sets `{key}` to {values!r}, which is not a list of texts like ["a", "b"]')
    return tuple(dict.fromkeys(value.strip() for value in values))


def _as_spelled(table: Mapping[str, Any], key: str) -> str:
    return next((spelled for spelled in table if spelled.lower() == key), key)


def new_config(branch: str, demo: bool = False) -> bytes:
    import tomlkit

    document = tomlkit.document()
    document.add("format", 1)
    document.add("branch", tomlkit.item(branch).comment("the approved branch"))
    if demo:
        document.add("demo", tomlkit.item(True).comment("made by `soulgit demo`: adopts no real agent"))
    limits = tomlkit.table()
    limits.comment("for soul/v1 files: characters of prose, items of a list")
    limits.update(vars(Limits()))
    document.add("limits", limits)
    thresholds = tomlkit.table()
    thresholds.add("drift", tomlkit.item(Config.drift).comment("below this alignment, reflection proposes the genesis"))
    document.add("thresholds", thresholds)
    return tomlkit.dumps(document).encode()


def _lookalike(text: str, error: str) -> str:
    """A no-break space or a curly quote looks right to whoever reads the line."""
    place = re.search(r"line (\d+), column (\d+)", error)
    char = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1] if place else ""
    return "" if char.isascii() else f", where it has U+{ord(char):04X} ({unicodedata.name(char, 'unnamed').lower()})"


def _respelled(table: dict[str, Any], spelling: Callable[[str], str]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in table.items():
        if spelling(key) in found:
            raise _invalid(f"sets `{spelling(key)}` twice, once as {key!r}")
        found[spelling(key)] = value
    return found


def _typed(table: dict[str, Any], key: str, kind: type, default: object) -> Any:
    value = table.get(key, default)
    if kind is float and type(value) is int:
        return float(min(value, 2**53))
    if type(value) is not kind or (kind is int and value < 1):  # type: ignore[operator]
        wanted = {int: "a whole number from 1", float: "a number", str: "text in quotes", bool: "true or false"}
        raise _invalid(f"sets `{key}` to {value!r}, which is not {wanted.get(kind, 'a table')}")
    return value


def _only(table: dict[str, Any], *known: str) -> None:
    for key in table:
        if key not in known:
            raise _invalid(f"has the unknown key {key!r}, where it takes {', '.join(known)}")


def _invalid(problem: str) -> SoulgitError:
    return SoulgitError("bad_config", f"{CONFIG} {problem}", f"correct it, then `git commit {CONFIG}`")
