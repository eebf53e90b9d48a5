"""Validating files, with the workspace's policy where there is one."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.machine.folders import StrPath
from soulgit.soul.document import Soul
from soulgit.soul.finding import Finding, unreadable_finding
from soulgit.soul.policy import lock_findings
from soulgit.soul.schema import MAX_SOUL_BYTES
from soulgit.soul.validate import validate
from soulgit.store.files import read_file
from soulgit.workspace.core.approved import approved, findings
from soulgit.workspace.core.context import Context


@dataclass(frozen=True)
class Validation:
    valid: bool
    findings: list[Finding]

    @classmethod
    def of(cls, found: list[Finding]) -> "Validation":
        return cls(all(finding.severity != "error" for finding in found), found)


def validate_in(ctx: Context, *files: StrPath) -> Validation:
    owners = {ctx.path / approved(ctx.store, name).path: name for name in ctx.covered()}
    links = {link.file: name for name in ctx.covered() if (link := ctx.machine.link(name))}
    live = [*links, *(file for file, name in owners.items() if name not in links.values())]
    real = {os.path.realpath(file): name for file, name in (owners | links).items()}
    found: list[Finding] = []
    for file in map(Path, files or live):
        name = real.get(os.path.realpath(file))
        label = str(file if files or ctx.path not in file.parents else file.relative_to(ctx.path))
        if not (files or os.path.isfile(file)):  # noqa: PTH113 (never raises)
            found.append(Finding(label, "no-file", "error", None, None, "the file is missing; run `soulgit sync`"))
            continue
        soul = _soul_or_finding(file, label)
        if isinstance(soul, Finding):
            found.append(soul)
        elif name is None:
            found += validate(soul, path=label)
        else:
            head = approved(ctx.store, name)
            own = lock_findings(head.broken_locks(soul), soul, label) + findings(ctx, head, soul)
            found += [replace(finding, path=label) for finding in own]
    return Validation.of(found)


def validate_files(*files: StrPath) -> Validation:
    """Without a workspace."""
    souls = [(str(file), _soul_or_finding(Path(file), str(file))) for file in files]
    return Validation.of(
        [
            found
            for label, soul in souls
            for found in ([soul] if isinstance(soul, Finding) else validate(soul, path=label))
        ]
    )


def read_soul(file: StrPath) -> Soul:
    data = read_bytes(file)
    try:
        return Soul.parse(data)
    except SoulgitError as error:
        raise SoulgitError(error.code, f"{file}: {error.message}", error.hint) from None


def read_bytes(file: StrPath, limit: int = MAX_SOUL_BYTES) -> bytes:
    data = read_file(Path(file), limit + 1)
    if data is None:
        raise SoulgitError("no_file", f"there is no file at {file}", "check the path")
    return data


def _soul_or_finding(file: Path, label: str) -> Soul | Finding:
    try:
        return Soul.parse(read_bytes(file))
    except SoulgitError as error:
        if error.code == "no_file":
            raise
        return unreadable_finding(error, label)
