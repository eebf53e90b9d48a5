import io
import json
import re
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from soulgit.errors import SoulgitError
from soulgit.runtimes import lines, read_evidence
from soulgit.soul.evidence import MAX_CALLS, Contact, Message, ToolCall, Totals, Transaction

TOOL = {"type": "tool", "name": "exec"}
TIME = datetime(2026, 3, 14, 15, 4, tzinfo=UTC)
RECORDS = [
    TOOL | {"time": "2026-03-14T15:04:00Z", "failed": True},
    {"type": "contact", "id": 1001},
    {"type": "transaction", "kind": "sale", "amount": 19.99, "direction": "in", "description": "Café"},
    {"type": "message", "text": "Shorter, please.", "sender": "mail:ada"},
]
TEXT = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


@pytest.fixture
def read(tmp_path, write):
    return lambda content: read_evidence(write(tmp_path / "evidence.jsonl", content))


@pytest.mark.parametrize(
    "data",
    [
        *(TEXT.encode(codec) for codec in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32")),
        *(TEXT.replace("\n", end).encode() for end in ("\r\n", "\r", "\n\n  \n", "\n\ufeff")),
        TEXT.rstrip().encode(),
        TEXT.replace('"type"', '"Type"').replace('"tool"', '"TOOL"').replace('"in"', '" In"').encode(),
    ],
    ids=lambda data: "",
)
def test_reads_a_file_however_it_was_saved(read, data):
    evidence = read(data)
    assert evidence.calls == (ToolCall("exec", TIME, True),)
    assert evidence.contacts == (Contact("1001"), Contact("mail:ada"))
    assert evidence.transactions == (Transaction("sale", 1999, "in", None, "Café"),)
    assert evidence.messages == (Message("Shorter, please.", "mail:ada"),)
    assert (evidence.totals, evidence.notes) == (Totals(1999, 0), ())


def test_the_documented_example(read):
    page = (Path(__file__).parents[2] / "docs/evidence.md").read_text()
    evidence = read(re.search(r"```jsonl\n(.*?)```", page, re.S)[1])
    assert (len(evidence.calls), evidence.totals, evidence.notes) == (2, Totals(1250, 0), ())


@pytest.mark.parametrize(
    "time",
    [
        *("2026-03-14 15:04", "2026-03-14T16:04:00+01:00", "2026-03-14 15:04:00 UTC", "2026/3/14 15:04"),
        *("14.03.2026 15:04", "3/14/2026 3:04 pm", "March 14, 2026 15:04", "Sat, 14 Mar 2026 15:04:00 GMT"),
        *(1773500640, 1773500640000, "1773500640", 1773500640.0, 1773500640 * 10**9),
    ],
)
def test_spellings_of_a_time(read, time):
    assert read([TOOL | {"time": time}]).calls[0].time == TIME


@pytest.mark.parametrize("time", ["01/02/2026", "soon", True, 1e99, [1]])
def test_an_unclear_time_is_named_and_the_record_kept(read, time):
    evidence = read([TOOL | {"time": time}])
    assert evidence.calls == (ToolCall("exec"),)
    assert "line 1 is counted without a time" in evidence.notes[0]


@pytest.mark.parametrize(
    ("fields", "totals"),
    [
        ({"amount": "$1,250.50", "direction": "in"}, Totals(125050, 0)),
        ({"amount": "12 USD", "direction": "OUT"}, Totals(0, 1200)),
        ({"amount": -0.29}, Totals(0, 29)),
        ({"amount": "(3.00)"}, Totals(0, 300)),
        ({"amountCents": "450", "direction": "out"}, Totals(0, 450)),
        ({"amount": 5, "direction": "none"}, Totals(0, 0)),
    ],
)
def test_spellings_of_an_amount(read, fields, totals):
    assert read([{"type": "transaction"} | fields]).totals == totals


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"type": "transaction", "amount": "12,50", "direction": "in"}', "'12,50' is not a number"),
        (b'{"type": "transaction", "amount": NaN, "direction": "in"}', "'nan' is not a number"),
        (b'{"type": "transaction", "amount": 3}', '"direction"'),
        (b'{"type": "transaction", "amount": -3, "currency": "EUR"}', "'EUR' is not USD"),
        (b'{"type": "tool"}', 'no "name"'),
        (b'{"type": "tool", "name": "a", "failed": "maybe"}', "not true or false"),
        (b'{"type": "dream"}', "'dream' is not one of"),
        (b'{"type": "tool", "name": "caf\xe9"}', "0xE9 is not UTF-8"),
        (b"[1]", "not a JSON object"),
        (b"[" * 100_000, "nesting"),
        (b"{oops}", "not valid JSON"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_line_is_named_and_the_rest_is_read(read, line, cause):
    good = json.dumps(TOOL).encode()
    evidence = read(b"\n".join([good, b"", line, good]))
    [note] = evidence.notes
    assert "evidence.jsonl: line 3 was skipped" in note
    assert cause in note
    assert (len(evidence.calls), evidence.totals) == (2, None)


def test_a_line_that_is_still_being_written(read):
    assert read(TEXT + '{"type": "to').notes[0].endswith("line 5 was skipped: it is the last, and is cut off")


def test_many_bad_lines_make_few_notes(read):
    assert read(TEXT + "x\n" * 1000).notes[5].endswith("earlier lines have 995 more problems")


def test_a_file_with_nothing_usable_is_refused(read):
    with pytest.raises(SoulgitError, match='line 1 was skipped: it has no "name"'):
        read([{"type": "tool"}])


def test_money_counts_beyond_the_calls_that_are_read(read):
    paid = {"type": "Transaction", "amount": -2}
    evidence = read([paid, *({"type": "tool", "name": f"transaction{n}"} for n in range(MAX_CALLS + 50)), paid])
    assert (evidence.calls[0].name, len(evidence.calls)) == ("transaction50", MAX_CALLS)
    assert (evidence.totals, len(evidence.transactions)) == (Totals(0, 400), 2)


@given(st.lists(st.integers(0, 90), max_size=12), st.integers(1, 50), st.booleans())
def test_reading_backwards_finds_every_line_at_any_block_size(sizes, block, final_newline):
    written = [json.dumps({"n": number, "x": "x" * size}) if size else "" for number, size in enumerate(sizes, 1)]
    file = lines.Lines(Path("f"), io.BytesIO(("\n".join(written) + "\n" * final_newline).encode()))
    with patch.multiple(lines, _BLOCK=block, MAX_LINE_BYTES=70, _NOTES_PER_FILE=99):
        found = [record["n"] for record in file.newest_first()]
        skipped = [int(note.split()[2]) for note in file.notes()]
    assert found[::-1] == [number for number, line in enumerate(written, 1) if 0 < len(line) <= 70]
    assert skipped == [number for number, line in enumerate(written, 1) if len(line) > 70]
