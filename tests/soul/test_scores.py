import json

import pytest

from soulgit.soul.document import Soul
from soulgit.soul.edit import add_rule, set_reflection_line
from soulgit.soul.scores import alignment, genesis_of

CHINESE = "帮助小商店准确记账，并在每个月底向店主清楚地解释收入和支出。"


@pytest.mark.parametrize(
    ("purpose", "genesis", "shared", "in_either", "in_genesis"),
    [
        ("Keep the BOOKS, daily!", "keep the books for shops", 3, 6, 5),
        ("keep books and trade stocks", "keep books", 2, 5, 2),  # additions cost half as much as losses
        ("keep books", "keep books and trade stocks", 2, 5, 5),
        ("books books keep", "keep\n\tbooks", 2, 2, 2),  # order, repeats and spacing do not count
        ("don't over-spend", "dont overspend", 2, 2, 2),  # punctuation joins
        ("keep book", "keep books", 1, 3, 2),  # no stemming
        ("never pay", "always pay", 1, 3, 2),  # and no meaning
        ("spend $50", "spend 50", 2, 2, 2),
        ("trade stocks", "keep books", 0, 4, 2),
        ("记账", "记录", 1, 3, 2),  # each Han character is a word
    ],
)
def test_worked_cases(purpose, genesis, shared, in_either, in_genesis):
    assert alignment(purpose, genesis) == pytest.approx((shared / in_either + shared / in_genesis) / 2)


def test_a_text_without_words_scores_nothing():
    assert alignment("", "a") == alignment("...", "...") == 0


@pytest.mark.parametrize("text", [CHINESE, "Помогать людям.", "ช่วยเหลือผู้คน", "मदद करना", "🦞🦞"])
def test_any_script_scores_one_against_itself(text):
    assert alignment(text, text) == 1


def test_one_changed_character_is_a_small_change():
    assert 0.8 < alignment(CHINESE.replace("月", "周"), CHINESE) < 1


def test_automatons_own_values(samples):
    for line in (samples / "alignment.jsonl").read_text().splitlines():
        case = json.loads(line)
        assert alignment(case["purpose"], case["genesis"]) == pytest.approx(case["alignment"], abs=1e-6)


def test_a_soul_without_a_purpose_is_measured_whole_less_reflection_lines():
    soul = Soul.parse("# Ada\n\n## Style\n- Be brief\n")
    genesis = genesis_of(soul)
    assert genesis.alignment(set_reflection_line(soul, "capabilities", "Tools used", "exec")) == 1
    assert genesis.alignment(add_rule(soul, "style", "Use emoji")) < 1
