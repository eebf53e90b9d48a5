import json

import pytest

from soulgit.soul.document import Soul
from soulgit.soul.edit import add_rule, set_reflection_line
from soulgit.soul.scores import alignment, genesis_of

CHINESE = "帮助小商店准确记账，并在每个月底向店主清楚地解释收入和支出。"


def test_the_formula():
    assert alignment("Keep the BOOKS, daily!", "keep the books for shops") == pytest.approx((3 / 6 + 3 / 5) / 2)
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
