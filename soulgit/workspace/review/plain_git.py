"""What the hooks do when a soul is committed or merged with plain git."""

import os
import subprocess
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.soul.credentials import find_credentials
from soulgit.soul.document import Soul
from soulgit.soul.finding import Finding, unreadable_finding
from soulgit.soul.merge import changed_sections
from soulgit.soul.stamps import stamp, version_stamp
from soulgit.soul.validate import introduced
from soulgit.store import layout, proposals
from soulgit.store.config import Config, parse_config
from soulgit.store.contents import Content, Guarded, config_at, data_of, entries_at, guarded
from soulgit.store.graph import contains
from soulgit.store.trailers import Trailers, parse_trailers, subject_of
from soulgit.workspace.core.approved import approved, approved_at
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.proposals import standing, storage_fault
from soulgit.workspace.core.signing import creator_name
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.core.trust import trusted
from soulgit.workspace.guard.enforcing import sync_personality
from soulgit.workspace.guard.renames import follow_renames
from soulgit.workspace.guard.run import Sync


class _Staged:
    """The commit that git is about to make. Under `git commit -a` its index is a temporary file."""

    def __init__(self, ctx: Context) -> None:
        self.git = git = ctx.store.git
        self.head = git.revision("HEAD")
        self.blobs = git.staged(Path(os.environ.get("GIT_INDEX_FILE") or git.git_dir / "index"))
        names = {owner for path in self.blobs if (owner := layout.owner_of(path))}
        names.update(ctx.store.personalities(self.head) if self.head else ())
        self.changed = [
            name
            for name in sorted(names)
            if any(self.differs(layout.path_of(name, file)) for file in (layout.SOUL, layout.GENESIS))
        ]

        self.files: dict[str, Guarded] = {}
        """The other guarded files that it changes, by path."""
        config = config_at(git, self.head)
        for name, policy in config.policies.items():
            paths = {layout.path_of(name, file) for file in entries_at(git, self.head or "", name, policy)}
            for path in sorted(paths.union(path for path in self.blobs if layout.split(path)[0] == name)):
                if (file := guarded(config, path)) and self.differs(path):
                    self.files[path] = file

    def content(self, path: str) -> Content | None:
        return Content(self.git.blob(self.blobs[path])) if path in self.blobs else None

    def differs(self, path: str) -> bool:
        return self.blobs.get(path) != (self.git.blob_id(self.head, path) if self.head else None)


def check_staged(ctx: Context) -> list[Finding]:
    """The errors that the staged souls bring in, by the policy at HEAD."""
    store, staged = ctx.store, _Staged(ctx)
    if layout.CONFIG in staged.blobs and staged.differs(layout.CONFIG):
        parse_config(store.git.blob(staged.blobs[layout.CONFIG]))
    errors = []
    for path in staged.files:
        if fault := storage_fault(staged.content(path)):
            errors.append(Finding(path, fault.code.replace("_", "-"), "error", None, None, fault.message))
    for name in staged.changed:
        path = layout.path_of(name)
        if path not in staged.blobs:
            if name == layout.MAIN or ctx.machine.link(name):
                errors.append(Finding(path, "deleted", "error", None, None, "this soul cannot be deleted"))
            continue
        try:
            soul = Soul.parse(store.git.blob(staged.blobs[path]))
        except SoulgitError as error:
            errors.append(unreadable_finding(error, path))
            continue
        config = store.config(staged.head) if staged.head else Config()
        node = store.history.at(name, staged.head) if staged.head else None
        if node is None:
            errors += introduced(None, soul, config.limits, path)
        else:
            genesis_file = store.history.blobs.text(staged.blobs.get(layout.path_of(name, layout.GENESIS)))
            unlock = _unlocked_elsewhere(ctx, name, staged.head or "", soul, genesis_file)
            errors += approved_at(store, name, node)._replace(config=config).errors(soul, genesis_file, unlock)
    return errors


def _unlocked_elsewhere(ctx: Context, name: str, head: str, soul: Soul, genesis_file: str) -> bool:
    """Merging the approved branch, this machine's or a remote's, brings along what the creator unlocked there."""
    store = ctx.store
    remotes = (oid for ref, oid in store.git.refs("refs/remotes/").items() if ref.split("/", 3)[-1] == store.branch)
    for tip in filter(None, (store.git.ref(f"refs/heads/{store.branch}"), *remotes)):
        # Before a merge is committed, git names its other side only in the environment.
        merging = f"GITHEAD_{tip}" in os.environ or store.git.revision("MERGE_HEAD") == tip
        node = store.history.at(name, tip) if merging and not contains(store.git, head, tip) else None
        if node and not approved_at(store, name, node).broken_locks(soul, genesis_file):
            return True
    return False


def complete_message(ctx: Context, file: Path) -> None:
    """Add the trailers that a message lacks: a proposal's, if this commit lands one, else `external`."""
    store, staged = ctx.store, _Staged(ctx)
    lines = file.read_text(errors="replace").partition("------------------------ >8 ------------------------")[0]
    message = "\n".join(line for line in lines.split("\n") if not line.startswith("#")).strip()
    if not message:  # git aborts on an empty message, and trailers would hide that it is one
        return
    if found := find_credentials(message):
        raise SoulgitError("credential", f"the commit message holds a credential ({found[0].kind})", "take it out")
    souls = {}
    for name in sorted({*staged.changed, *(file.personality for file in staged.files.values())}):
        old = store.git.blob_id(staged.head, layout.path_of(name)) if staged.head else None
        new = staged.blobs.get(layout.path_of(name))
        souls[name] = tuple(store.history.blobs.soul(blob) if blob else None for blob in (old, new))
    sections = tuple(dict.fromkeys(key for old, new in souls.values() for key in changed_sections(old, new)))
    wanted = Trailers("external", subject_of(message), tuple(souls), sections)
    if landed := _landing(ctx, souls, staged):
        claims = landed.trailers
        wanted = wanted.caused_by(claims.stated_cause())._replace(
            source=claims.source,
            reason=claims.reason,
            evidence=claims.evidence,
            proposal=landed.id,
            approved_by=creator_name(ctx),
        )
    elif not souls or (store.git.git_dir / "MERGE_HEAD").exists():
        return  # history reads a merge from its parents
    # The trailers that a squash quotes are indented, where git does not see them.
    present = Trailers() if message.startswith("Squashed commit") else parse_trailers(message)
    missing = Trailers(*(type(value)() if had else value for value, had in zip(wanted, present, strict=True)))  # type: ignore[arg-type]
    if options := [f"--trailer={line}" for line in missing.lines()]:
        # A merge's message has no final line end, and without one git would add the trailers to its subject.
        file.write_bytes(file.read_bytes().removesuffix(b"\n") + b"\n")
        command = ["git", "interpret-trailers", "--in-place", "--no-divider", "--where=end", "--if-exists=add"]
        subprocess.run([*command, *options, str(file.absolute())], check=True)


def _landing(ctx: Context, souls: dict[str, tuple[Soul | None, ...]], staged: _Staged) -> proposals.Branch | None:
    """The proposal that gives exactly what is staged."""
    store = ctx.store
    if len(souls) != 1 or store.git.head_branch() != store.branch or not store.git.revision("HEAD"):
        return None
    [(name, (current, soul))] = souls.items()
    files = {file.name: data_of(staged.content(path)) for path, file in staged.files.items()}
    if not (current and soul) or (soul.same_content(current) and not files):
        return None
    for entry in (standing(ctx, branch) for branch in proposals.branches(ctx.store, name, rejected=False)):
        proposed = {name: data_of(file.merged) for name, file in entry.files.items() if file.merged != file.today}
        if entry.merged and entry.merged.same_content(soul) and proposed == files:
            return entry.branch
    return None


@transaction
def after_merge(tx: Transaction) -> list[str]:
    """Bring the stamps and the live files up to date. Returns what the user should hear."""
    ctx = tx.context
    store, run = ctx.store, Sync(after_merge=True)
    if store.git.head_branch() != store.branch:
        return []
    follow_renames(ctx, run.result.notes, run.fail)
    for name in ctx.ids():
        head = approved(store, name)
        lagging = head.soul.is_v1 and version_stamp(head.soul) != head.node.number
        if lagging and not trusted(ctx, head)[1]:
            soul = stamp(head.soul, head.node.number, head.node.alignment, ctx.now())
            message = Trailers("system", "refresh the stamps after a merge", (name,)).message(
                f"{name}: stamp v{head.node.number}"
            )
            if soul != head.soul:
                run.result.notes.extend(tx.commit_soul(head, soul, message, {}, after_merge=True)[1])
        if lagging or ctx.machine.link(name) or head.policy.files or trusted(ctx, head)[1]:
            sync_personality(tx, name, run)
    return run.result.notes + run.result.problems
