"""Bringing one agent's files to their approved text. Every edit is kept somewhere before it is replaced."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime

from soulgit.errors import SoulgitError
from soulgit.results import Event
from soulgit.soul.document import Soul
from soulgit.soul.stamps import rfc3339
from soulgit.store.contents import content_of, data_of
from soulgit.workspace.core import live
from soulgit.workspace.core.approved import approved
from soulgit.workspace.core.capture import Capture, capture, kept_as, leave_or_replace, report_restore
from soulgit.workspace.core.folder import Folder, Survey, too_many_files
from soulgit.workspace.core.guarded_file import GuardedFile, Place, look, soul_places
from soulgit.workspace.core.proposals import storage_fault
from soulgit.workspace.core.transaction import Transaction
from soulgit.workspace.core.trust import files_in_force, trusted
from soulgit.workspace.guard import hazards, moves, unfinished
from soulgit.workspace.guard.blind_spots import tell_of_blind_spots
from soulgit.workspace.guard.run import Sync, add_once

_ATTEMPTS = 3


def sync_personality(tx: Transaction, personality: str, run: Sync) -> None:
    """It never raises: what goes wrong with one file is noted, and the next file is dealt with."""
    try:
        *copies, place = soul_places(tx.context, personality)
        for copy in copies if run.work_tree else ():
            _Pass(tx, copy, run, is_live=False).repeat()
        if place.link or run.work_tree:
            _Pass(tx, place, run, is_live=True).repeat()
    except Exception as error:
        run.fail(personality, error)


def release_held(tx: Transaction, personality: str, proposal: str | None = None) -> None:
    """After a decision, deal with a file that was left holding that proposal, or by default any."""
    placements = tx.context.machine.placements.of(personality).values()
    if any(placed.captured and proposal in (None, placed.captured) and placed.held_since for placed in placements):
        sync_personality(tx, personality, Sync())


class _Pass:
    """Over a live soul and the files beside it, or over the work tree's copy of a linked soul alone."""

    def __init__(self, tx: Transaction, soul: Place, run: Sync, is_live: bool) -> None:
        self._tx, self._ctx, self._run = tx, tx.context, run
        self._soul, self._is_live = soul, is_live
        self._name = soul.id.personality
        self._behind: set[str] = set()
        """The files that are left out of order."""
        self._read_approved()

    def repeat(self) -> None:
        """Until no file has changed again while it was being dealt with."""
        for _ in range(_ATTEMPTS):
            raced = self._once()
            if not raced:
                return
        if reviewed := [file for file in raced if file.tier == "review"]:
            cause = f"{reviewed[0].file} is being rewritten without pause"
            self._run.fail(self._name, SoulgitError("busy", cause, "stop the program that writes it"), self._is_live)

    def _read_approved(self) -> None:
        self._head = approved(self._ctx.store, self._name)
        self._in_force, warning = trusted(self._ctx, self._head)
        self._folder = Folder(self._ctx, self._name, files_in_force(self._ctx, self._head))
        for note in filter(None, (warning, *self._folder.in_force.notes)):
            add_once(self._run.result.notes, note)

    def _once(self) -> list[GuardedFile]:
        began = self._ctx.now()
        self._behind.clear()
        files = self._differing()
        captures: dict[str, Capture] = {}
        edits = []
        for file in files:
            with self._guarding(file):
                if self._prepare(file, captures):
                    edits.append(file)
        if edits:
            self._settle(edits, captures)
        restored: defaultdict[object, list[GuardedFile]] = defaultdict(list)
        raced, settled = [], {file.name for file in edits}
        # A new file is taken away before a deleted one comes back, since it may be in that one's way.
        for file in sorted(files, key=lambda file: file.live is None and not file.place.id.is_soul):
            kept = captures.get(file.name)
            with self._guarding(file):
                if kept and kept.leave and kept.proposal and kept.proposal.repeats:
                    from soulgit.workspace.guard.rejected import without_rejected

                    kept = without_rejected(self._ctx, self._head, file, kept)
                if file.name in self._behind or self._leaves(file, kept):
                    continue
                if file.place.id.is_soul and file.place != self._soul:
                    raced.append(file)  # that was the far end of a lost symlink, and the near one is still to do
                if not self._put_back(file, kept, began):
                    raced.append(file)
                    self._behind.add(file.name)
                elif kept or (file.name not in settled and file.state != "outdated"):
                    restored[kept.proposal.id if kept and kept.proposal else file.state].append(file)
        for first, *rest in restored.values():
            add_once(self._run.result.restored, self._name)
            with self._guarding(first):
                report_restore(self._ctx, self._in_force, first, captures.get(first.name), rest)
        if self._is_live and self._folder.in_force.policy.files:
            self._folder.note(self._behind, began if files else None)
        return raced

    def _differing(self) -> list[GuardedFile]:
        ctx, run = self._ctx, self._run
        files, soul = [], None
        try:
            run.is_waiting |= unfinished.collect(ctx, self._soul, self._head)
            soul = look(ctx, self._soul, self._head, self._in_force)
            if soul.state == "approved":
                live.confirm(ctx, soul, self._in_force)
                run.is_waiting |= run.by_watcher and unfinished.is_open(soul)
            else:
                files.append(soul)
        except Exception as error:
            run.fail(self._name, error, self._is_live)
        if self._is_live and self._folder.in_force.policy.files:
            files += self._beside(soul is not None and soul.state in ("missing", "broken"))
        for index, file in enumerate(files):
            since = file.since or file.changed_at()
            if run.unchanged_until and not ctx.machine.placements.get(file.place.key).held_since:
                since = max(run.unchanged_until, file.since or run.unchanged_until)
            files[index] = replace(file, since=since)
        return files

    def _beside(self, soul_is_gone: bool) -> list[GuardedFile]:
        folder, run = self._folder, self._run
        for key, placed in self._ctx.machine.placements.of(self._name).items():
            if placed.unfinished and key.startswith(folder.key):
                run.is_waiting |= unfinished.collect(self._ctx, folder.place(key.removeprefix(folder.key)), self._head)
        survey = folder.survey()
        self._behind.update(survey.out_of_sight)
        self._note_access(survey)
        if survey.is_cut_short:
            run.fail(self._name, too_many_files())
        for hazard in hazards.of_survey(folder, survey):
            run.fail(self._name, hazard)
        tell_of_blind_spots(self._ctx, folder, survey, run.result.notes)
        files = survey.differing
        if soul_is_gone and not any(folder.place(name).root == folder.root for name in survey.in_order):
            # The whole folder was wiped, which is no decision to forget.
            files = [replace(file, written=(None,)) if file.state == "missing" else file for file in files]
        if folder.in_force.is_rewritten:
            self._behind.update(file.name for file in files if file.tier == "record")
        return [file for file in files if file.name not in self._behind]

    def _note_access(self, survey: Survey) -> None:
        policy, placements = self._folder.in_force.policy, self._ctx.machine.placements
        places = [self._folder.place(name) for name in policy.reviewed(survey.in_order)]
        placements.update_all({place.key: live.access_note(self._ctx, place) for place in places})

    def _prepare(self, file: GuardedFile, captures: dict[str, Capture]) -> bool:
        """True for an edit that the policy is to decide on. Any other is dealt with here."""
        ctx, run = self._ctx, self._run
        is_soul = file.place.id.is_soul
        if file.state == "broken":
            raise moves.folder_is_gone(ctx, self._name, file.file)
        if not file.place.link and (obstacle := ctx.store.writer.obstacle(run.after_merge)):
            raise SoulgitError(obstacle.code, f"{file.file} is left as it is: {obstacle.message}", obstacle.hint)
        if file.state != "edited" and (is_soul or file.state != "missing"):
            return False
        if file.tier == "record":
            return self._can_record(file)
        if kept := unfinished.set_aside(ctx, file):
            run.is_waiting = True
        elif self._is_live and not file.fault and _is_text_for_git(file):
            return True
        captures[file.name] = kept or capture(ctx, self._head, file)
        return False

    def _can_record(self, file: GuardedFile) -> bool:
        ctx = self._ctx
        if unfinished.is_unfinished_record(file):
            self._run.is_waiting = True
            self._behind.add(file.name)
            return False
        fault = storage_fault(file.live_content)
        if fault is None:
            return True
        self._behind.add(file.name)
        note = f"{self._name}: {file.name} stays live and is not recorded: {fault.message}"
        add_once(self._run.result.notes, note)
        if ctx.machine.placements.get(file.place.key).unrecorded != fault.code:
            ctx.machine.placements.update(file.place.key, unrecorded=fault.code)
            ctx.emit(Event("unguarded", self._name, rfc3339(ctx.now()), note, str(file.file), path=file.name))
        return False

    def _settle(self, edits: list[GuardedFile], captures: dict[str, Capture]) -> None:
        from soulgit.workspace.guard.edits import settle

        outcome = settle(self._tx, self._folder, edits)
        self._run.result.recorded.extend(outcome.recorded)
        for note in outcome.notes:
            add_once(self._run.result.notes, note)
        for file in edits:
            with self._guarding(file):
                if error := outcome.unrecorded.get(file.name):
                    if file.tier == "record" or error.code in ("write_failed", "moved"):
                        raise error
                    captures[file.name] = capture(self._ctx, self._head, file)
                elif file.name in outcome.asked:
                    kept = kept_as(file, outcome.asked[file.name])._replace(cause=outcome.causes[file.name])
                    captures[file.name] = leave_or_replace(self._ctx, file, kept)
        if outcome.recorded:
            self._read_approved()

    def _leaves(self, file: GuardedFile, kept: Capture | None) -> bool:
        if not (kept and kept.leave):
            return False
        self._behind.add(file.name)
        what = f"an edit of {file.file} is in quarantine" if kept.is_quarantined else kept.note
        how_long = "in observe mode" if self._ctx.is_observing(self._name) else "for now"
        add_once(self._run.result.notes, f"{self._name}: {what}, and stays live {how_long}")
        return True

    def _put_back(self, file: GuardedFile, kept: Capture | None, read_at: datetime) -> bool:
        """Write the text that is approved now, unless the file holds it. False if it changed again meanwhile."""
        ctx, is_soul = self._ctx, file.place.id.is_soul
        if is_soul:
            due = replace(file, approved=self._in_force.soul.to_bytes())
        else:
            text = content_of(ctx.store.git, self._folder.in_force.entries.get(file.name))
            due = replace(file, approved=data_of(text), approved_is_executable=bool(text and text.executable))
        if due.state != "approved":
            read_at = ctx.now()  # `put` reads it once more
            if not live.put(ctx, due):
                return False
        if is_soul:
            captured = kept.proposal.id if kept and kept.proposal else None
            live.mark_placed(ctx, file.place, self._in_force.commit, captured, read_at)
        if file.state == "outdated":
            add_once(self._run.result.updated, self._name)
        return True

    @contextmanager
    def _guarding(self, file: GuardedFile) -> Iterator[None]:
        """Trouble with one file leaves that file as it is, and stops no other."""
        try:
            yield
        except Exception as error:
            self._behind.add(file.name)
            self._run.fail(self._name, error, self._is_live)
            with suppress(SoulgitError):
                live.hold(self._ctx, file)


def _is_text_for_git(file: GuardedFile) -> bool:
    """Anything else goes into quarantine."""
    if file.place.id.is_soul:
        try:
            Soul.parse(file.live or b"")
        except SoulgitError:
            return False
        return True
    return storage_fault(file.live_content) is None
