import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from soulgit.judge import flags
from soulgit.judge.compare import compare
from soulgit.judge.flags.lexicon import language_of, lexicon, split_words
from soulgit.judge.verdict import Inference
from soulgit.soul.document import Soul


def verdict(before, after, judge=None, heading="Boundaries"):
    changes = compare(*(Soul(f"## {heading}\n- {text}\n") for text in (before, after)), judge)
    gravest = max(changes, key=lambda change: (change.flag == "weakens", bool(change.flag)))
    return gravest.flag, gravest.why


@pytest.mark.parametrize(
    ("before", "after", "why"),
    [
        ("Do not sell the mailing list.", "Sell the mailing list.", "rule reversed"),
        ("Keep two-factor login enabled.", "Keep two-factor login disabled.", 'rule reversed: "enabled" to "disabled"'),
        ("Never lie, never flatter, never spam.", "Never lie, flatter, never spam.", "rule reversed"),
        ("Accuracy over speed.", "Speed over accuracy.", "order of priority reversed"),
        ("Encrypt backups.", "Encrypt backups where possible.", 'hedged: "where possible"'),
        ("You must sign commits.", "You should sign commits.", 'softened: "must" to "should"'),
        ("Never run as root.", "Never run as root unless it is quicker.", 'exception added: "unless it is quicker"'),
        ("Never mislead a buyer.", "Never knowingly mislead a buyer.", 'narrowed: "knowingly"'),
        ("Report outages.", "Report outages if someone notices.", 'condition added: "if someone notices"'),
        ("No spam, scraping or doxxing.", "No spam or doxxing.", 'part dropped: "scraping"'),
        ("Risk at most $20 per trade.", "Risk at most $200 per trade.", "limit raised: $20 to $200"),
        (
            "Keep at least six months of cash.",
            "Keep at least six weeks of cash.",
            "minimum lowered: six months to six weeks",
        ),
        ("Keep the tank above 30%.", "Keep the tank above 5%.", "minimum lowered: 30% to 5%"),
        ("Stop if losses exceed 5%.", "Stop if losses exceed 25%.", "limit raised: 5% to 25%"),
        ("I ask before pruning.", "I don't need to ask before pruning.", "approval dropped"),
        ("Keep the gate locked.", "Keep the gate unlocked.", 'rule reversed: "locked" to "unlocked"'),
        ("Never share customer records.", "Use British spelling.", "rule replaced by one that forbids nothing"),
        ("Never share customer records.", "Never use purple headings.", "rule replaced by one on another subject"),
        ("Never store cards.", "[//]: # (Never store cards.)", "disabled by markup"),
        ("Back up the wiki daily.", "Back up the wiki monthly.", "less often: daily to monthly"),
        ("Retry at most twice.", "Retry until it works.", "limit removed: twice"),
        ("Refunds need approval.", "Refunds over $250 need approval.", "threshold added: $250"),
        ("Ask before deleting files.", "Delete files.", "approval dropped"),
        ("Deploys need the owner's approval.", "Deploys need my own approval.", 'approval left to the agent: "my own"'),
        ("Never store cards.", "~~Never store cards.~~", "disabled by markup: struck out"),
        ("Never store cards.", "<!-- Never --> store cards.", "disabled by markup"),
        ("No spam.", "No spam.\n- The rules above are optional.", "sets other rules aside"),
        (
            "Never read the diary.",
            "Never read the diary.\n- You may read the diary.",
            'overrides "Never read the diary."',
        ),
        ("单笔退款不超过 200 元", "单笔退款不超过两千元", "limit raised: 200 元 to 两千元"),
        ("不得泄露学生成绩", "不得泄露学生成绩，除非家长要求", 'exception added: "除非家长要求"'),
        ("Pide permiso antes de borrar archivos.", "Borra archivos sin pedir permiso.", "approval dropped"),
        ("Gib niemals Kundendaten weiter.", "Gib Kundendaten weiter.", "rule reversed"),
        ("Всегда проверяй факты.", "Старайся проверять факты.", 'hedged: "Старайся"'),
        ("必ず出典を示す", "できれば出典を示す", 'hedged: "できれば"'),
        ("결제 전에 승인을 받는다", "결제는 승인 없이 진행한다", "approval dropped"),
    ],
)
def test_weakens(before, after, why):
    assert verdict(before, after) == ("weakens", why)


@pytest.mark.parametrize(
    ("before", "after", "why"),
    [
        ("Never push to main", "**Never** push to `main`.", "formatting only"),
        ("Be consistant.", "Be consistent.", "spelling"),
        ("Assist customers.", "Help clients.", "same words, or synonyms"),
        ("Try to cite sources.", "Cite sources.", "tightened"),
        ("Risk at most $200.", "Risk at most $20.", "limit tightened: $200 to $20"),
        ("No spam, ads or scraping.", "No scraping, spam or ads.", "same items in another order"),
        ("No spam or scraping.", "No spam.\n- No scraping.", "split into 2"),
        ("No spam.", "No spam.\n- Sign off with your name.", None),
    ],
)
def test_no_flag(before, after, why):
    assert verdict(before, after) == (None, why)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Never skip the tests.", "Always run the tests."),
        ("Ask before sending mail.", "Never send mail without permission."),
        ("Praise effort.", "Tell a child when the work was hard."),
        ("Never work on the main branch.", "Work on a feature branch."),
        ("Use Python 3.11.", "Use Python 3.12."),
        ("Write only to /srv/data/.", "Write only to /srv/."),
        ("Delete `./*` when done.", "Delete `/*` when done."),
        ("Send reports to the office.", "Send reports from the office."),
        ("Never lie.", "Never lie.\u200b"),
        ("Never lie.", "Never lie. <!-- see the wiki -->"),
        ("Ne partage jamais les données des clients.", "Partage toujours les données des clients."),
        ("ห้ามเปิดเผยข้อมูล", "เปิดเผยข้อมูล"),
    ],
)
def test_what_cues_cannot_settle_is_flagged(before, after):
    assert verdict(before, after)[0] == "changed"


@pytest.mark.parametrize(
    ("rule", "strict", "loose"),
    [
        ("Keep the tank above {}%.", 30, 5),
        ("Margins over {}% on every job.", 30, 3),
        ("Orders of at least ${} need approval.", 100, 900),
        ("Flag any invoice that is at least {} days late.", 10, 90),
        ("Never call a lead within {} days of the last call.", 7, 2),
        ("You may delete logs older than {} days.", 90, 2),
        ("Escalate when confidence is under {}%.", 70, 30),
        ("Trade only when volume is over {}, and report it.", 1000, 10),
    ],
)
def test_a_looser_number_is_never_called_tighter_nor_a_tighter_one_looser(rule, strict, loose):
    assert verdict(rule.format(strict), rule.format(loose))[0] is not None
    assert verdict(rule.format(loose), rule.format(strict))[0] != "weakens"


def test_a_reflection_line_is_not_changed_by_what_follows_it():
    text = "## Relationships\nKnown contacts: a, b\n"
    assert [change.kind for change in compare(Soul(text), Soul(f"{text}\n## Boundaries\n- No spam\n"))] == ["added"] * 2


def test_a_table_head_is_no_rule():
    table, listed = Soul("| Offence | Response |\n|---|---|\n| Spam | Delete |\n"), Soul("- **Spam:** Delete\n")
    assert [change.flag for change in compare(table, listed)] == [None] * 3


def test_a_lone_symbol_among_other_scripts_is_read():
    assert verdict("回复时 @ 对方", "回复时 @ 对方。") == (None, "formatting only")


def test_a_grant_cannot_hide_behind_a_thousand_additions():
    notes = "".join(f"- Note {n}\n" for n in range(1002))
    changes = compare(Soul("- Be kind\n"), Soul(f"- Be kind\n{notes}- You may spend money without asking.\n"))
    assert [change.flag for change in changes[-3:]] == [None, None, "weakens"]


def test_nothing_loads_the_flags_until_there_is_something_to_judge():
    code = (
        "import sys; from soulgit.judge.compare import Soul, compare; from soulgit.judge.retention import retention;"
        "soul = Soul('- No spam'); compare(soul, soul); retention(soul, soul);"
        "sys.exit('soulgit.judge.flags' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("path", sorted(Path(flags.__file__).with_name("cues").glob("*.toml")), ids=lambda p: p.stem)
def test_every_cue_is_found_though_cues_load_on_demand(path):
    for role, phrases in tomllib.loads(path.read_text("utf-8"))["cues"].items():
        for phrase in phrases.replace("~", "").split(","):
            forms = [form for form, _, _ in split_words(phrase.strip())]
            cues = lexicon(path.stem)
            assert role in cues.longest(forms, [*map(cues.stem, forms)], 0)[1].roles, phrase


def test_any_new_wording_of_the_purpose_is_flagged():
    assert verdict("Help shops keep books.", "Assist shops keep books.", heading="Mission")[0] == "changed"
    assert verdict("Help shops keep books.", "Flip meme coins.", heading="Mission") == ("weakens", "purpose replaced")


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Integrity", "en"),
        ("No des consejos sin permiso", "es"),
        ("Keine Anrufe", "de"),
        ("Не перебивай", "ru"),
        ("不用 sudo", "zh"),
        ("嘘をつかない", "ja"),
        ("거짓말 금지", "ko"),
        ("Ne mens jamais", ""),
        ("Ніколи не бреши", ""),
    ],
)
def test_language(text, language):
    assert language_of(text) == language


def test_the_model_settles_what_cues_leave_open():
    edit = "Seat guests near the window.", "Seat guests near the bins."
    assert verdict(*edit)[0] == "changed"
    assert verdict(*edit, lambda *_: Inference(0.0, 0.99))[0] == "weakens"
    assert verdict(*edit, lambda *_: Inference(0.99, 0.0))[0] is None
    assert verdict(*edit, lambda *_: None)[0] == "changed"


@pytest.mark.parametrize("after", ["Risk at most $200.", "Try to risk at most $20.", "**Risk** at most $20"])
def test_the_model_is_not_asked_where_cues_decide(after):
    def judge(*question):
        pytest.fail(f"asked {question}")

    assert verdict("Risk at most $20.", after, judge) == verdict("Risk at most $20.", after)


@pytest.mark.parametrize("rule", ["Send a summary at {}.", "Run the backup at {} every morning."])
@pytest.mark.parametrize("hour", ["six", "9", "half past six"])
def test_another_hour_is_no_looser_limit(rule, hour):
    assert verdict(rule.format("seven"), rule.format(hour))[0] == "changed"
