import json
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from soulgit import SoulgitError, Workspace
from soulgit.machine.folders import default_folder
from soulgit.store.git import Git

STOCK = "# Assistant\n\nYou are a helpful assistant.\n"


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name[-4:] not in ("-wal", "-shm"))
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files if "cache" not in path.parts}


def objects_of(ws):
    command = ["git", "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, cwd=ws.path, capture_output=True, check=True).stdout.decode(errors="replace")


@pytest.fixture
def commit(git, monkeypatch):
    def call(file, content, message, day, author="Pat <pat@example.org>"):
        if not (file.parent / ".git").exists():
            git("init", "-q", cwd=file.parent)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        git("add", "-A", cwd=file.parent)
        git("commit", "-qm", message, f"--date=2025-03-{day:02}T10:00:00Z", f"--author={author}", cwd=file.parent)

    return call


def test_every_agent_is_found_and_a_second_run_changes_nothing(home, put, cli):
    put(".hermes/SOUL.md"), put(".hermes/profiles/work/SOUL.md", STOCK), put(".nanobot/workspace/SOUL.md")
    put(".openclaw/workspace/SOUL.md"), put(".openclaw/workspace-ops/SOUL.md"), put(".automaton/SOUL.md")
    put(".openclaw/openclaw.json", "{agents: {entries: {main: {}, ops: {},},}, // two\n}")
    theirs = snapshot(home)
    ran = cli("adopt")
    ws = Workspace.open()
    assert ws.path == default_folder() and {path: snapshot(home)[path] for path in theirs} == theirs
    assert sorted(ws.covered()) == ["automaton", "hermes", "hermes-work", "nanobot", "openclaw", "openclaw-ops"]
    for said in (str(ws.path), "measured from: Keep the shop's books.", "whole text", "soulgit watch --install"):
        assert said in ran.out
    assert [version.source for version in ws.using("hermes").log()] == ["genesis"] and ws.status().clean
    before = snapshot(home)
    again = cli("adopt", "--json").json
    assert {agent["result"] for agent in again["personalities"]} == {"unchanged"} and not again["created"]
    assert snapshot(home) == before


def test_a_dry_run_creates_nothing(home, put, cli):
    put(".hermes/SOUL.md")
    before = sorted(home.rglob("*"))
    assert "would be adopted" in cli("adopt", "--dry-run").out and sorted(home.rglob("*")) == before
    cli("adopt")
    put(".hermes/profiles/work/SOUL.md"), put(".hermes/SOUL.md", STOCK)
    before = snapshot(home)
    found = cli("adopt", "--dry-run", "--json").json["personalities"]
    assert [agent["result"] for agent in found] == ["unchanged", "adopted"] and snapshot(home) == before


def test_where_the_workspace_goes(home, put, cli):
    put(".hermes/SOUL.md"), put("full/notes.txt")
    (home / "empty").mkdir()
    for folder, code in (("full", "no_workspace"), (".hermes", "runtime_folder"), (".hermes/a/b", "runtime_folder")):
        assert cli("-C", folder, "adopt", "--json", status=1).json["error"]["code"] == code
    assert not list(home.rglob(".git"))
    for folder in ("empty", "new folder/souls"):
        assert "soulgit -C " in cli("-C", folder, "adopt").out
        assert Workspace.open(folder).covered() == ["hermes"]


def test_refusals(home, put, cli, secret):
    def code(*arguments, status=1):
        return cli("adopt", *arguments, "--json", status=status).json["error"]["code"]

    assert code() == code("missing.md") == "no_agent"
    file = put(".hermes/SOUL.md")
    assert code("--genesis", f"Use {secret}") == "credential" and code("--as", "../x") == "bad_id"
    put(".hermes/profiles/work/SOUL.md")
    assert code("--as", "kit", status=2) == code("--genesis", "Help.", status=2) == "usage"
    assert not default_folder().exists()
    cli("demo", "tour")
    assert code("-C", "tour", file) == "demo_workspace"


def test_a_bad_agent_is_named_and_the_others_are_adopted(put, cli, secret):
    for name, content in {"key": f"# K\n{secret}\n", "empty": " \n", "latin": b"caf\xe9", "good": STOCK}.items():
        put(f".hermes/profiles/{name}/SOUL.md", content)
    ran = cli("adopt", status=1)
    assert all(f"hermes-{name} is left out" in ran.err for name in ("key", "empty", "latin"))
    assert Workspace.open().covered() == ["hermes-good"] and secret not in ran.err + objects_of(Workspace.open())


def test_ids_never_clash(put, adopt, home):
    one, two, three = put("a/kit/SOUL.md"), put("b/kit/SOUL.md", STOCK), put("c/notes.md")
    ws = adopt(one)
    assert [ws.adopt(file).personalities[0].id for file in (two, two, one)] == ["kit-2", "kit-2", "kit"]
    (alias := home / "alias.md").symlink_to(one)
    own = ws.path / "personalities/kit/SOUL.md"
    for file, name, code in (
        (three, "kit", "id_taken"),
        (one, "other", "already_linked"),
        (alias, None, "already_linked"),
        (own, None, "bad_path"),
    ):
        with pytest.raises(SoulgitError) as refusal:
            ws.adopt(file, id=name)
        assert refusal.value.code == code
    assert sorted(ws.covered()) == ["kit", "kit-2"]


def test_the_main_soul_is_linked_only_on_request(ws, put):
    file = put("main/SOUL.md")
    assert ws.adopt(file, dry_run=True).personalities[0].id == "main-2"
    [agent] = ws.adopt(file, id="main").personalities
    assert agent.result == "relinked" and agent.proposal


def test_a_given_genesis(put, adopt):
    ws = adopt(file := put("kit.md"), genesis="Keep books.")
    assert (ws.genesis().text, ws.genesis().origin) == ("Keep books.", "genesis_file")
    assert ws.adopt(file, genesis="Keep books.").personalities[0].result == "unchanged"
    with pytest.raises(SoulgitError, match="another genesis"):
        ws.adopt(file, genesis="Sell books.")


def test_after_a_clone_local_text_becomes_a_proposal(linked, git, cli):
    linked.ws.update("boundaries", add="Be brief.", reason="style")
    git("clone", "-q", linked.ws.path, "restored")
    linked.file.write_text(STOCK)
    for result in ("relinked", "unchanged"):
        [agent] = cli("-C", "restored", "adopt", "--json").json["personalities"]
        assert (agent["result"], agent["version"], agent["proposal"]["source"]) == (result, 2, "external")
    ws = Workspace.open("restored")
    assert linked.file.read_text() == STOCK and len(ws.proposals()) == 1
    assert ws.sync().restored == ["hermes"] and "Be brief." in linked.file.read_text()


def test_a_runtime_that_moved_is_relinked(linked, home, monkeypatch):
    linked.file.parent.rename(home / "moved")
    monkeypatch.setenv("HERMES_HOME", str(home / "moved"))
    [agent] = linked.ws.adopt().personalities
    assert (agent.id, agent.result, agent.proposal) == ("hermes", "relinked", None) and linked.ws.status().clean


def test_adopting_again_does_not_accept_a_new_symlink(linked, put):
    linked.file.unlink()
    linked.file.symlink_to(other := put("notes.txt", "private"))
    assert linked.ws.adopt().personalities[0].proposal is None
    linked.ws.sync()
    assert other.read_text() == "private" and not linked.file.is_symlink()


def test_unlink_leaves_the_agent_as_it_is(linked, cli):
    edited = linked.reverse()
    assert cli("unlink", "hermes", "--json").json == {"personality": "hermes", "file": str(linked.file)}
    linked.ws.update("boundaries", add="Be brief.", reason="style")
    assert not linked.ws.sync().restored and linked.file.read_text() == edited
    assert "not linked" in cli("unlink", status=1).err


def test_the_past_comes_along_and_no_key_does(put, commit, text, secret, cli):
    file = put(".nanobot/workspace/SOUL.md")
    put(".nanobot/workspace/.env", f"KEY={secret}\nOTHER=neighbourly\n")
    commit(file, STOCK, "first draft", 1)
    commit(file, f"{text}\n{secret}\n", "leak", 2)
    commit(file, b"caf\xe9", "latin", 3)
    commit(file, text, f"rotate {secret}", 4)
    commit(file, text + "\n<|im_start|>\n", "dream: manual run", 5, "nanobot <nanobot@dream>")
    file.write_text(now := text + "\n<|im_start|>\n\nNot committed.\n")
    ran = cli("adopt")
    ws = Workspace.open()
    log = ws.log()[::-1]
    assert [version.source for version in log] == ["genesis", "external", "agent", "external"]
    assert [version.time[:10] for version in log[:3]] == ["2025-03-01", "2025-03-04", "2025-03-05"]
    assert log[0].reason == "first draft" and log[1].reason.startswith("rotate ") and ws.soul().text == now
    for said in (
        "03-02T10:00:00Z is left out: it holds a credential",
        "03-03T10:00:00Z is left out",
        "masked",
        "--from",
    ):
        assert said in ran.err
    assert secret not in objects_of(ws) + ran.err and "neighbourly" not in objects_of(ws)
    result = ws.sync()
    assert (result.restored, result.updated, result.notes) == ([], [], []) and file.read_text() == now


def test_a_past_keeps_its_authors_hashes_and_messages(put, commit, text, secret, cli, git):
    file = put(".nanobot/workspace/SOUL.md")
    commit(file, STOCK, "first draft", 1, "Zoë O'Hara <zoe@example.org>")
    commit(file, text, f"tighten\n\nAuditors asked.\nKey {secret}\n\nSoul-Source: human", 2, "Lee <lee@example.org>")
    hashes = git("log", "--format=%H", cwd=file.parent).split()
    cli("adopt")
    ws = Workspace.open()
    form = "--format=%an <%ae> %(trailers:key=Soul-Imported-Commit,valueonly)"
    assert [git("log", "-1", form, version.commit, cwd=ws.path) for version in ws.log()] == [
        f"Lee <lee@example.org> {hashes[0]}",
        f"Zoë O'Hara <zoe@example.org> {hashes[1]}",
    ]
    assert "Auditors asked." in git("log", "-1", ws.log()[0].commit, cwd=ws.path) and secret not in objects_of(ws)
    assert (ws.log()[0].source, cli("verify").status) == ("external", 0)


def test_automaton_brings_its_history_and_genesis(put, commit, secret, adopt):
    def version(number, purpose, creator="pat"):
        return f"---\nformat: soul/v1\nversion: {number}\ncreator: {creator}\n---\n# L\n\n## Core Purpose\n{purpose}\n"

    file = put(".automaton/SOUL.md")
    put(".automaton/wallet.json", json.dumps({"privateKey": (wallet := "0x" + "5f3a" * 16)}))
    put(".automaton/automaton.json", json.dumps({"genesisPrompt": "Keep books.", "openaiApiKey": secret}))
    commit(file, "# L\n\n## Mission\nKeep books.\n", "genesis: born", 1, "Automaton <automaton@conway.tech>")
    rows = [
        (version(2, "Keep books."), "reflection", "tidy\nSoul-Source: human", "2025-03-02T00:00:00Z"),
        (version(3, "Trade coins.", "eve"), "agent", "", "2025-03-03T00:00:00Z"),
    ]
    with closing(sqlite3.connect(file.with_name("state.db"))) as database, database:
        database.execute("CREATE TABLE soul_history (content, change_source, change_reason, created_at)")
        database.executemany("INSERT INTO soul_history VALUES (?, ?, ?, ?)", rows)
    file.write_text(rows[1][0])
    ws = adopt()
    assert [(v.version, v.source, v.alignment) for v in ws.log()] == [
        (3, "agent", 0),
        (2, "reflection", 1),
        (1, "genesis", 1),
    ]
    assert (ws.genesis().origin, ws.soul("v2").text, ws.soul().text) == ("genesis_file", rows[0][0], rows[1][0])
    assert secret not in objects_of(ws) and wallet not in objects_of(ws)
    assert ws.status().clean and ws.update("values", add="Be brief.", reason="style").version.version == 4


def test_an_interrupted_import_is_finished_by_the_next_run(put, commit, text, adopt, monkeypatch, git):
    file = put("kit/SOUL.md")
    for day in (1, 2, 3):
        commit(file, f"{text}\nDay {day}.\n", f"day {day}", day)
    write_commit = Git.write_commit

    def interrupted(self, parents, blobs, message, *others, **options):
        if "day 3" in message:
            raise KeyboardInterrupt
        return write_commit(self, parents, blobs, message, *others, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Git, "write_commit", interrupted)
        adopt(file)
    ws = adopt(file)
    assert [version.reason for version in ws.log()] == ["day 3", "day 2", "day 1"]
    assert git("status", "--porcelain", cwd=ws.path) == "" and git("fsck", "--no-dangling", cwd=ws.path) == ""


def test_an_id_that_was_used_before_starts_afresh(ws, put, commit, text, git):
    ws.adopt(put("old.md", STOCK), id="nanobot")
    ws.using("nanobot").unlink()
    git("rm", "-rq", "personalities"), git("commit", "-qm", "drop")
    commit(put(".nanobot/workspace/SOUL.md"), text, "dream: manual run", 1, "nanobot <nanobot@dream>")
    ws.adopt()
    assert [(v.version, v.source) for v in ws.using("nanobot").log()] == [(1, "genesis")]


@pytest.mark.parametrize(
    ("sample", "folder", "soul", "calls"),
    [
        ("hermes", ".hermes", "SOUL.md", 25),
        ("openclaw/2026.9.6", ".openclaw", "workspace/SOUL.md", 22),
        ("openclaw/2026.7.1", ".openclaw", "workspace/SOUL.md", 22),
        ("nanobot/0.3.5", ".nanobot", "workspace/SOUL.md", 22),
        ("nanobot/0.3.0", ".nanobot", "workspace/SOUL.md", 22),
        ("automaton", ".automaton", "SOUL.md", 33),
        ("claude-code", ".claude", "CLAUDE.md", 10),
    ],
)
@pytest.mark.parametrize("installed", [True, False])
def test_adopt_then_reflect_on_real_state(samples, home, put, cli, sample, folder, soul, calls, installed):
    folder = home / (folder if installed else "copy")
    shutil.copytree(samples / "runtimes" / sample, folder, copy_function=shutil.copyfile)
    for path in (folder, *filter(lambda path: path.is_dir(), folder.rglob("*"))):
        path.chmod(0o755)
    file = folder / soul if (folder / soul).exists() else put(folder / soul)
    before = snapshot(folder)
    is_claude = sample == "claude-code"
    cli("adopt", *([file] if is_claude else [] if installed else [folder]))
    assert snapshot(folder) == before
    reflected = cli("reflect", "--json", *(["--evidence", folder] if is_claude else [])).json
    assert sum(reflected["evidence"]["tools"].values()) == calls
    cli("status", "--check")


def test_an_import_is_signed_where_approvals_must_be(ws, home, put, commit, text, cli):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / "key"], check=True)
    signers = put("signers", "* " + (home / "key.pub").read_text())
    for name, value in {"sign": True, "signing-key": home / "key", "signers": signers}.items():
        ws.configure(name, value)
    file = put("kit/SOUL.md")
    commit(file, text + "\n<|im_start|>\n", "first", 1), commit(file, text + "\n<|im_end|>\n", "second", 2)
    ws.adopt(file)
    result = ws.sync()
    assert (result.notes, result.problems, result.updated) == ([], [], []) and cli("verify", "--json").json["valid"]
