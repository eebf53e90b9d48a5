from soulgit import Workspace


def copies(text):
    return [file for file in (Workspace.open().path / ".git").rglob("*.jsonl") if text in file.read_text()]


def test_a_chat_that_was_erased_still_counts_after_a_rename(chat, cli):
    chat("Stop using emoji.")
    assert cli("reflect", "--json").json["proposals"] == []
    cli("personality", "rename", "nanobot", "kit")
    chat("Never use emoji!")
    [proposal] = cli("reflect", "--json").json["proposals"]
    assert "+ Do not use emoji." in cli("diff", proposal["id"]).out
    assert [file.parent.name for file in copies("Stop using")] == ["kit"]


def test_the_copy_goes_with_the_link(chat, cli):
    chat("Stop using emoji.")
    cli("reflect")
    assert copies("Stop using")
    cli("unlink", "nanobot")
    assert copies("Stop using") == []
