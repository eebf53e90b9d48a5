from datetime import UTC, datetime

import pytest

from soulgit.reflection.lines import reflection_lines
from soulgit.reflection.owners import owner_notes
from soulgit.soul.evidence import Contact, Evidence, Message

NOON = datetime(2026, 5, 1, 12, tzinfo=UTC)
EVIDENCE = Evidence(
    "test",
    messages=(Message("Hello", "tg:1", NOON), Message("Hello", "tg:666", NOON), Message("Hello", "mail:bo")),
    contacts=(
        Contact("tg:1", NOON),
        Contact("tg:666", NOON),
        Contact("tg:sent-a-photo", NOON, direct=True),
        Contact("mail:bo"),
        Contact("mail:bo"),
        Contact("0xPaid", NOON),
    ),
)


def test_with_owners_nobody_is_a_contact_merely_for_having_written():
    key = "relationships", "Known contacts"
    assert reflection_lines(EVIDENCE, owners=["tg:1"]).values[key] == "0xPaid, mail:bo, tg:1"
    assert "tg:666" in reflection_lines(EVIDENCE).values[key]


@pytest.mark.parametrize(("owners", "note"), [([], "3 senders"), (["telegram:1"], "no message is from an owner")])
def test_a_missing_or_mistyped_owner_is_pointed_out(owners, note):
    assert note in owner_notes(EVIDENCE, owners)[0]
    assert owner_notes(EVIDENCE, ["tg:1"]) == owner_notes(Evidence("test"), owners) == []
