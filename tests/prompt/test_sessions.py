import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from soulgit.errors import SoulgitError
from soulgit.prompt.records import convert_record
from soulgit.prompt.sessions import conversations, migrate, personality_of


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return root


def contents(root):
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def session(key):
    return json.dumps({"_type": "metadata", "key": key}) + '\n{"role": "user", "content": "Hello"}\n'


def encoded(key):
    return base64.urlsafe_b64encode(key.encode()).decode().rstrip("=")


def refusal(function, *arguments):
    with pytest.raises(SoulgitError) as raised:
        function(*arguments)
    return raised.value.code


def test_session_keys():
    assert personality_of("personality:main:main") == "main"
    assert personality_of("personality:reviewer:subagent:7") == "reviewer"
    assert refusal(personality_of, "agent:main:main") == "legacy_session_key"
    for key in ("", "main", "personality:main", "personality::main", "personality:main:", "telegram:1:2"):
        assert refusal(personality_of, key) == "bad_session_key"


def every_record(kind):
    """The same folder in either spelling."""
    said = '{"role":"user","content":"agent:main:main"}\r\n{"content":[{"agentId":"a"}],"text":"agent:a:b"}\r\n{"torn'
    return {
        f"sessions/{kind}_main_main.jsonl": f'{{"_type":"metadata","key":"{kind}:main:main","n":1.10}}\r\n{said}',
        f"sessions/{kind}:rev:subagent:1.jsonl": f'{{"meta": {{"parent": "{kind}:rev:main", "{kind}Id": "rev"}}}}\n',
        f"sessions/{encoded(f'{kind}:rev:main')}.jsonl": session(f"{kind}:rev:main"),
        f"sessions/archive/{kind}_a_main_1.jsonl.bak": session(f"{kind}:a:main"),
        "sessions/index.json": f'\ufeff{{\n\t"{kind}:main:main" : {{"file": "archive/{kind}_a_main_1.jsonl.bak"}}\n}}',
        "cron/jobs.json": f'[{{"sessionKey": "{kind}:main:cron:daily report", "payload": {{"message": "agent:a:b"}}}}]',
        f"cron/runs/{kind}%3Amain%3Acron%3A1.jsonl": f'{{"sessionKey": "{kind}:main:cron:1:run:2"}}\n',
        "tasks.json": f'{{"{kind}Id": "rev", "keys": ["{kind}:rev:main"], "note": "agent:rev: slow \\u00e9 é"}}',
        "conversations/1.json": f'{{"session": "{kind}:rev:main", "messages": ["agent:a:b"]}}'.encode("utf-16"),
        "agent_notes_old.md": "agent:main:main",
        "agent_config_v2.json": "{ /* not JSON */ }",
        "node_modules/a/package.json": '{"agentId": 1}',
        "old.jsonl.gz": b"\x1f\x8b\x00",
    }


def test_migrate_converts_every_kind_of_record_and_no_other_byte(tmp_path):
    source = write(tmp_path / "old", every_record("agent"))
    (source / "tasks.json").chmod(0o600)
    before = contents(source)
    migration = migrate(source, tmp_path / "new")
    assert contents(tmp_path / "new") == contents(write(tmp_path / "expected", every_record("personality")))
    assert contents(source) == before
    assert (tmp_path / "new/tasks.json").stat().st_mode & 0o777 == 0o600
    assert (migration.files, migration.keys, len(migration.rewritten), len(migration.renamed)) == (13, 12, 9, 5)
    assert ["old.jsonl.gz" in note for note in migration.notes] == [True]
    assert migrate(tmp_path / "new", tmp_path / "again").keys == 0


def test_migrate_keeps_links_as_links(tmp_path):
    source = write(tmp_path / "old", {"agent:a:main.jsonl": session("agent:a:main")})
    (source / "latest").symlink_to("agent:a:main.jsonl")
    migrate(source, tmp_path / "new")
    assert (tmp_path / "new/latest").is_symlink()
    assert (tmp_path / "new/latest").read_text() == session("personality:a:main")


@pytest.mark.parametrize(
    ("code", "files"),
    [
        ("openclaw_folder", {"old/openclaw.json": "{}"}),
        ("openclaw_folder", {"openclaw.json": "{}"}),
        ("openclaw_folder", {"old/agents/main/sessions/sessions.json": "{}"}),
        ("openclaw_folder", {"old/1.jsonl": '{"type": "session", "version": 3, "cwd": "/"}\n'}),
        ("target_exists", {"new/kept": "Mine."}),
        ("bad_record", {"old/z.jsonl": '{}\n{"key": "agent:a:ma'}),
        ("encoding", {"old/z.jsonl": b'{"key": "agent:a:main", "text": "caf\xe9"}'}),
        ("migration_clash", {"old/z.json": '{"agent:a:main": 1, "personality:a:main": 2}'}),
        ("migration_clash", {"old/agent:b:main.jsonl": "", "old/personality:b:main.jsonl": ""}),
    ],
)
def test_a_refused_migration_writes_nothing(tmp_path, code, files):
    write(tmp_path, {"old/a.jsonl": session("agent:a:main")} | files)
    before = sorted(tmp_path.rglob("*"))
    assert refusal(migrate, tmp_path / "old", tmp_path / "new") == code
    assert sorted(tmp_path.rglob("*")) == before


def test_migrate_needs_two_separate_folders(tmp_path):
    assert refusal(migrate, tmp_path, tmp_path / "inside") == "bad_target"
    assert refusal(migrate, tmp_path / "gone", tmp_path / "new") == "no_folder"


def test_real_openclaw_folders_are_refused(tmp_path, samples):
    folders = [*samples.glob("runtimes/openclaw/*/"), *samples.glob("runtimes/openclaw/*/agents/main/*/")]
    assert {refusal(migrate, folder, tmp_path / "new") for folder in folders} == {"openclaw_folder"}


@given(
    st.recursive(
        st.text() | st.integers() | st.sampled_from(["agent:a:main", '"agentId":', "\\", "]}"]),
        lambda inner: st.lists(inner) | st.dictionaries(st.text() | st.just("agentId"), inner),
        max_leaves=8,
    )
)
def test_whatever_was_said_survives(said):
    record = json.dumps({"content": said, "agentId": "a"})
    assert convert_record(record, {}) == (json.dumps({"content": said, "personalityId": "a"}), 1)


THEIRS = {
    "sessions/personality_rev_main.jsonl": session("personality:rev:main"),
    "sessions/personality_rev_subagent_1.jsonl": '{"role": "user"}\n',
    "sessions/archive/1.jsonl": session("personality:rev:main"),
    f"sessions/{encoded('agent:rev:main')}.jsonl": "",
    "sessions/listed.jsonl": '{"role": "user"}\n',
}
OTHERS = {
    "sessions/personality_rev_2_main.jsonl": session("personality:rev_2:main"),
    "sessions/main.jsonl": session("personality:main:main") + '{"sessionKey": "personality:rev:main"}\n',
    "sessions/history.jsonl": '{"key": "personality:rev:main"}\n{"key": "personality:main:main"}\n',
    "sessions/index.json": '{"personality:rev:main": {"sessionId": "listed"}}',
    "personalities/rev/personality.json": '{"key": "personality:rev:main"}',
}


def test_one_personalitys_conversations_are_found(tmp_path):
    folder = write(tmp_path / "ws", THEIRS | OTHERS)
    assert set(conversations(folder, "rev")) == {folder / name for name in THEIRS}
