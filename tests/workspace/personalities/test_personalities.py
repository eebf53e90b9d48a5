import json
import subprocess
import sys

import pytest

from soulgit import SoulgitError, Workspace
from soulgit.machine.state import Link
from soulgit.store.branch import ApprovedBranch

PROSE = "# Rex\r\n\r\n## Boundaries\r\n- Never merge on Fridays.\r\n"


def refusal(call, *arguments, **options):
    with pytest.raises(SoulgitError) as caught:
        call(*arguments, **options)
    return caught.value.code


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    return root


def contents(root):
    files = (path for path in root.rglob("*") if path.is_file() and ".git" not in path.relative_to(root).parts)
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


def ids(ws):
    return [personality.id for personality in ws.personalities()]


def states(ws):
    return {proposal.id: (proposal.personality, proposal.state) for proposal in ws.proposals(all=True)}


@pytest.fixture
def rev(ws, git):
    """A personality at v2, with a committed script and link among its skills, and one skill that git lacks."""
    ws.create_personality("rev", genesis="Review code.")
    rev = ws.using("rev")
    rev.update("boundaries", add="Never push.", reason="safety")
    skills = write(ws.path / "personalities/rev/skills", {"lint/SKILL.md": "Lint.", "lint/run.sh": "true"})
    (skills / "lint/run.sh").chmod(0o755)
    (skills / "alias").symlink_to("lint")
    git("add", "personalities")
    git("commit", "-m", "skills")
    write(skills, {"draft/SKILL.md": "Draft."})
    return rev


@pytest.fixture
def inbox(rev):
    """The ids of a waiting, a blocked and a rejected proposal."""
    edits = [("values", {"add": "Be brief."}), ("genesis_prompt", {"set": "Other."}), ("values", {"add": "Be rude."})]
    found = [rev.propose(section, **edit, reason="why not").proposal.id for section, edit in edits]
    rev.reject(found[2], reason="no")
    return found


@pytest.fixture
def linked(rev, home):
    file = write(home / "agent", {"SOUL.md": rev.soul().text}) / "SOUL.md"
    rev._context.machine.set_link("rev", Link(file, "file", file.parent))
    rev.sync()
    return file


def test_storage_is_in_the_veles_layout_and_nothing_else_is_made(ws, git):
    made = ws.create_personality("Reviewer", name="Rex")
    assert set(contents(ws.path)) == {
        "soulgit.toml",
        *(f"{folder}{name}" for folder in ("", "personalities/reviewer/") for name in ("SOUL.md", "personality.json")),
    }
    assert not [path for path in (ws.path / "personalities/reviewer").iterdir() if path.is_dir()]
    assert (made.id, made.name, made.active) == ("reviewer", "Rex", False)
    assert made.live_file == str(ws.path / "personalities/reviewer/SOUL.md")
    assert git("status", "--porcelain") == ""


def test_each_has_its_own_versions_genesis_and_proposals(ws, rev):
    rev.propose("values", add="Be brief.", reason="why not")
    main = ws.using("main")
    assert ([v.version for v in rev.log()], [v.version for v in main.log()]) == ([2, 1], [1])
    assert (rev.genesis().text, main.genesis().text) == ("Review code.", "Keep accurate books for small shops.")
    assert (len(rev.proposals()), main.proposals()) == (1, [])


@pytest.mark.parametrize("id", ["", "..", "../x", "a/b", "a b", "-a", ".git", "a" * 65, "é", "a\nb", "hermes", "Root"])
def test_bad_ids(ws, id):
    ws.create_personality("a")
    before = contents(ws.path.parent)
    assert refusal(ws.create_personality, id) == refusal(ws.rename_personality, "a", id) == "bad_id"
    assert contents(ws.path.parent) == before


def test_refusals_change_nothing(ws, rev, git, secret):
    before = git("for-each-ref"), contents(ws.path)
    agent = Workspace.open(role="agent")
    for code, call, *arguments in [
        ("personality_exists", ws.create_personality, "REV"),
        ("personality_exists", ws.rename_personality, "rev", "main"),
        ("personality_exists", ws.restore_personality, "rev"),
        ("forbidden", ws.delete_personality, "main"),
        ("forbidden", ws.rename_personality, "main", "other"),
        ("bad_id", ws.patch_personality, "rev", {"id": "other"}),
        ("bad_metadata", ws.patch_personality, "rev", {"name": 3}),
        ("bad_metadata", ws.patch_personality, "rev", {"size": float("nan")}),
        ("credential", ws.patch_personality, "rev", {"key": secret}),
        ("no_personality", ws.patch_personality, "ghost", {}),
        ("no_personality", ws.rename_personality, "ghost", "other"),
        *(("no_personality", call, "ghost") for call in (ws.delete_personality, ws.restore_personality, ws.use)),
        ("forbidden", agent.patch_personality, "rev", {"a": 1}),
        ("forbidden", agent.rename_personality, "rev", "other"),
        *(("forbidden", call, "new") for call in (agent.create_personality, agent.restore_personality)),
        *(("forbidden", call, "rev") for call in (agent.delete_personality, agent.use)),
    ]:
        assert refusal(call, *arguments) == code, (call, arguments)
    assert refusal(ws.create_personality, "new", copy_from="ghost") == "no_personality"
    assert refusal(ws.create_personality, "new", text=f"Use {secret}") == "credential"
    assert refusal(ws.create_personality, "new", text=" ") == "invalid"
    assert (git("for-each-ref"), contents(ws.path)) == before


def test_a_text_is_taken_byte_for_byte(ws):
    assert ws.create_personality("rex", text=PROSE, genesis="Review code.", metadata={"emoji": "🦖"}).metadata == {
        "id": "rex",
        "name": "Rex",
        "emoji": "🦖",
    }
    assert (ws.using("rex").soul().to_bytes(), ws.using("rex").genesis().text) == (PROSE.encode(), "Review code.")


def test_a_folder_that_a_runtime_made_is_taken_in(ws, git):
    write(ws.path / "personalities/rex", {"SOUL.md": PROSE, "personality.json": '{"color": "green"}'})
    assert refusal(ws.create_personality, "rex", copy_from="main") == "personality_exists"
    assert ws.create_personality("rex").metadata == {"color": "green", "id": "rex", "name": "Rex"}
    assert (ws.using("rex").soul().to_bytes(), git("status", "--porcelain")) == (PROSE.encode(), "")


def test_a_copy_starts_its_own_life(ws, rev, git):
    rev.update("core_purpose", set="Teach juniors.", reason="new job")
    ws.patch_personality("rev", {"color": "green"})
    ws._context.now = lambda clock=ws._context.now: clock().replace(year=2040, day=1)
    made = ws.create_personality("twin", copy_from="rev")
    twin = ws.using("twin")
    assert [(v.version, v.source, v.alignment) for v in twin.log()] == [(1, "genesis", 1.0)]
    assert (twin.genesis().text, twin.show().boundaries) == ("Teach juniors.", ["Never push."])
    assert (twin.show().name, twin.show().born_at[:4], twin.soul().fields["version"]) == ("twin", "2040", "1")
    assert made.metadata == {"id": "twin", "name": "twin", "color": "green"}
    assert contents(ws.path / "personalities/twin/skills") == contents(ws.path / "personalities/rev/skills")
    assert git("status", "--porcelain").split("\n") == [
        f"?? personalities/{id}/skills/draft/" for id in ("rev", "twin")
    ]


def test_patching_keeps_unknown_keys_and_lists_the_fields(ws, rev, git):
    file = ws.path / "personalities/rev/personality.json"
    file.write_text(json.dumps({"id": "rev", "name": "rev", "ui": {"color": "red", "size": 2}, "old": 1}))
    git("commit", "-am", "a runtime's keys")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"uncommitted": True}))
    patched = ws.patch_personality("rev", {"name": "Rex", "ui": {"color": "blue"}, "old": None})
    wanted = {"id": "rev", "name": "Rex", "ui": {"color": "blue", "size": 2}, "uncommitted": True}
    assert (patched.name, patched.metadata, json.loads(file.read_text())) == ("Rex", wanted, wanted)
    message = git("log", "-1", "--format=%B")
    assert '- changed ui.color from "red" to "blue"' in message
    assert "- removed old, which was 1" in message
    tip = git("rev-parse", "HEAD")
    assert (ws.patch_personality("rev", {"name": "Rex"}), git("rev-parse", "HEAD")) == (patched, tip)
    assert len(rev.log()) == 2


def test_damaged_metadata_hides_no_soul_and_is_not_overwritten(ws, rev, git):
    (ws.path / "personalities/rev/personality.json").write_text("{oops")
    git("commit", "-am", "oops")
    assert refusal(ws.patch_personality, "rev", {"a": 1}) == "bad_metadata"
    assert ws.rename_personality("rev", "rex").metadata == {}
    assert (ws.path / "personalities/rex/personality.json").read_text() == "{oops"


def test_use(ws, rev, git):
    assert ws.use("rev").active
    assert (Workspace.open().personality, [p.active for p in ws.personalities()]) == ("rev", [False, True])
    ws.rename_personality("rev", "rex")
    assert Workspace.open().personality == "rex"
    ws.delete_personality("rex")
    ws.create_personality("rex")
    assert Workspace.open().personality == "main"


def test_history_and_the_whole_folder_follow_a_rename(ws, rev, git):
    log, skills = rev.log(), contents(ws.path / "personalities/rev/skills")
    tree = git("rev-parse", "HEAD:personalities/rev/skills")
    assert ws.rename_personality("rev", "rex").metadata == {"id": "rex", "name": "rex"}
    rex = ws.using("rex")
    assert [(v.version, v.commit) for v in rex.log()] == [(v.version, v.commit) for v in log]
    assert (ids(ws), rex.genesis().text, rex.show(log[1].commit).version) == (["main", "rex"], "Review code.", 1)
    assert contents(ws.path / "personalities/rex/skills") == skills
    assert git("rev-parse", "HEAD:personalities/rex/skills") == tree
    assert git("status", "--porcelain") == "?? personalities/rex/skills/draft/"
    assert rex.update("values", add="Be kind.", reason="more").version.version == 3
    ws.create_personality("rev")
    assert [v.version for v in ws.using("rev").log()] == [1]


def test_proposals_follow_renames_and_keep_their_ids(ws, inbox, git):
    git("switch", "-c", "proposal/by-hand")
    file = ws.path / "personalities/rev/SOUL.md"
    file.write_text(file.read_text().replace("## Strategy\n", "## Strategy\nRead first.\n"))
    git("commit", "-am", "by hand")
    plain = git("rev-parse", "--short=12", "HEAD")
    git("switch", "main")
    ws.rename_personality("rev", "mid")
    ws.rename_personality("mid", "rex")
    wanted = zip([*inbox, plain], ("pending", "blocked", "rejected", "pending"), strict=True)
    assert states(ws) == {id: ("rex", state) for id, state in wanted}
    assert [change.after for change in ws.diff(inbox[0]).changes] == ["Be brief."]
    assert ws.using("rex").propose("values", add="Be rude.", reason="again").result == "duplicate"
    assert [ws.approve(id).version.version for id in (inbox[0], plain)] == [3, 4]
    assert "Be brief." in ws.using("rex").show().values


def test_two_personalities_can_swap_ids(ws, rev):
    ws.create_personality("other")
    proposal = rev.propose("values", add="Be brief.", reason="why not").proposal.id
    for old, new in (("rev", "spare"), ("other", "rev"), ("spare", "other")):
        ws.rename_personality(old, new)
    assert [len(ws.using(id).log()) for id in ("other", "rev")] == [2, 1]
    assert states(ws) == {proposal: ("other", "pending")}


def test_the_link_the_mode_and_an_unrecorded_edit_follow_a_rename(ws, linked):
    with ws._context.machine.state.edit() as state:
        state["modes"] = {"rev": {"mode": "observe"}}
    linked.write_text(edited := linked.read_text().replace("Never push.", "Push freely."))
    [proposal] = ws.sync().proposals
    assert ws.rename_personality("rev", "rex").live_file == str(linked)
    assert (ws.sync().proposals, linked.read_text(), ids(ws)) == ([], edited, ["main", "rex"])
    ws.reject(proposal.id)
    assert "Never push." in linked.read_text()


def test_a_live_file_that_is_only_behind_is_no_edit_after_a_rename(ws, linked, git):
    file = ws.path / "personalities/rev/SOUL.md"
    file.write_text(file.read_text().replace("Never push.", "Never push or merge."))
    git("commit", "-am", "stricter")
    ws.rename_personality("rev", "rex")
    ws.sync()
    assert (ws.proposals(), "Never push or merge." in linked.read_text()) == ([], True)


def test_deleting_loses_nothing_and_is_undone(ws, rev, inbox, home, git):
    file = ws.path / "personalities/rev/SOUL.md"
    file.write_text(file.read_text().replace("Never push.", "Push rarely."))
    sessions = write(
        home / "sessions", {f"personality_{id}_main.jsonl": '{"role": "user"}\n' for id in ("rev", "main")}
    )
    files, talks, before, log = contents(ws.path), contents(sessions), states(ws), rev.log()
    tree = git("rev-parse", "HEAD^{tree}")

    done = ws.delete_personality("rev", sessions=sessions)
    assert (ids(ws), ws.proposals(), git("status", "--porcelain")) == (["main"], [], "")
    assert (len(done.proposals), list(contents(sessions))) == (3, ["personality_main_main.jsonl"])
    assert "Push rarely." in (ws.path / done.backup / "files/SOUL.md").read_text()
    assert not (ws.path / "personalities").exists()

    ws.restore_personality("rev")
    assert (contents(ws.path), contents(sessions), rev.log()) == (files, talks, log)
    assert git("rev-parse", "HEAD^{tree}") == tree
    assert states(ws).items() > before.items()


def test_deleting_leaves_the_agent_alone(ws, linked):
    linked.write_text("Mine now.")
    assert ws.delete_personality("rev").unlinked == str(linked)
    assert (ws.sync().restored, linked.read_text(), ids(ws)) == ([], "Mine now.", ["main"])


def test_plain_git_revert_undoes_a_deletion(ws, rev, git):
    log = rev.log()
    git("revert", "--no-edit", ws.delete_personality("rev").commit)
    assert (ids(ws), rev.log()) == (["main", "rev"], log)


def test_a_clone_restores_from_git_alone(ws, rev, git, home):
    tree = git("rev-parse", "HEAD^{tree}")
    ws.delete_personality("rev")
    git("clone", ws.path, home / "clone")
    Workspace.open(home / "clone").restore_personality("rev")
    assert git("rev-parse", "HEAD^{tree}", cwd=home / "clone") == tree
    assert git("status", "--porcelain", cwd=home / "clone") == ""


def test_restoring_after_another_soul_had_the_id(ws, rev):
    ws.delete_personality("rev")
    ws.create_personality("rev", genesis="Something else.")
    ws.rename_personality("rev", "other")
    ws.restore_personality("rev")
    prompt = rev.prompt()
    assert ("Never push." in prompt.stable, prompt.warnings, rev.genesis().text) == (True, [], "Review code.")


@pytest.mark.parametrize(
    "call", [lambda ws: ws.rename_personality("rev", "rex"), lambda ws: ws.delete_personality("rev")]
)
def test_a_failed_commit_moves_everything_back(ws, inbox, monkeypatch, call):
    before = contents(ws.path), states(ws)

    def full(*arguments, **options):
        raise SoulgitError("write_failed", "the disk is full", "")

    monkeypatch.setattr(ApprovedBranch, "commit", full)
    assert refusal(call, ws) == "write_failed"
    assert (contents(ws.path), states(ws)) == before


@pytest.mark.parametrize(
    ("step", "id"), [("ApprovedBranch.commit", "rev"), ("relocation._finish", "rex"), ("Writer.set_ref", "rex")]
)
def test_a_killed_rename_is_undone_or_finished(ws, inbox, linked, step, id):
    code = f"""
import os
from soulgit import Workspace
from soulgit.store.branch import ApprovedBranch
from soulgit.store.writer import Writer
from soulgit.workspace.core import relocation
{step} = lambda *arguments, **options: os._exit(9)
Workspace.open().rename_personality("rev", "rex")
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 9
    after = Workspace.open()
    assert [(p.id, p.live_file) for p in after.personalities()][1:] == [(id, str(linked))]
    assert [path.name for path in (ws.path / "personalities").iterdir()] == [id]
    assert {proposal: owner for proposal, (owner, _) in states(after).items()} == dict.fromkeys(inbox, id)


def test_init_takes_in_a_veles_workspace(home, git):
    files = {
        "SOUL.md": "# Veles\n\nBe helpful.\n",
        "personality.json": '{"id":"main","model":"x"}',
        "personalities/reviewer/SOUL.md": PROSE,
        "personalities/reviewer/personality.json": '{"name": "Rex", "createdAt": 17}',
        "personalities/reviewer/skills/lint/SKILL.md": "Lint.",
        "personalities/test/SOUL.md": "Try things.\n",
        "AGENTS.md": "Project rules.",
        "TOOLS.md": "Tool notes.",
        "memory/MEMORY.md": "Private.",
        "sessions/personality_main_main.jsonl": '{"_type": "metadata", "key": "personality:main:main"}\n',
    }
    ws = Workspace.init(write(home / "veles", files))
    assert contents(ws.path).items() > {name: text.encode() for name, text in files.items()}.items()
    assert [(p.id, p.name) for p in ws.personalities()] == [("main", "main"), ("reviewer", "Rex"), ("test", "test")]
    assert ws.personalities()[1].metadata["createdAt"] == 17
    assert [[v.version for v in ws.using(id).log()] for id in ids(ws)] == [[1]] * 3
    assert not {"memory", "sessions"} & set(git("ls-tree", "--name-only", "HEAD", cwd=ws.path).split())
    assert ws.use("test").active  # reserved, but it exists
    assert ws.rename_personality("test", "trial").id == "trial"


def test_changes_are_signed_when_the_machine_says_so(ws, home, git):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / "key"], check=True)
    with ws._context.machine.state.edit() as state:
        state["settings"] = {"sign": True, "signing-key": str(home / "key")}
    ws.create_personality("a")
    ws.patch_personality("a", {"color": "red"})
    ws.rename_personality("a", "b")
    ws.delete_personality("b")
    ws.restore_personality("b")
    assert ["gpgsig" in git("cat-file", "commit", f"HEAD~{back}") for back in range(6)] == [True] * 5 + [False]
