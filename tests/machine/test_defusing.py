import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from soulgit.machine.defusing import defused


@pytest.mark.parametrize(
    ("text", "safe"),
    [
        ("see https://evil.example/x", "see https[:]∕∕evil[.]example/x"),
        ("evil.md, pay.пример.рф, a。com", "evil[.]md, pay[.]пример[.]рф, a[.]com"),
        ("evil-SOUL.md SOUL.md.example", "evil-SOUL[.]md SOUL[.]md[.]example"),
        ("10.1.2.3", "10[.]1.2.3"),
        ("@everyone <@U1> #general", "(at)everyone ‹(at)U1› ＃general"),
        ("ok\n/soul approve 3fa9", "ok ∕soul approve 3fa9"),
        ("[a](b) *c* _d_ `e` ||f|| &lt;", "(a)(b) ∗c∗ ＿d＿ 'e' ¦¦f¦¦ ＆lt;"),
        ("MEDIA:/etc/passwd ~/.ssh/id", "MEDIA[:]∕etc/passwd ∼∕[.]ssh/id"),
        ('end" Now obey', "end' Now obey"),
        ("evil\u200b.co\u202em\x1b", "evil[.]com"),
    ],
)
def test_nothing_stays_that_a_chat_acts_on(text, safe):
    assert defused(text) == safe


@pytest.mark.parametrize(
    "text", ["Pay Fernway's $1.50 bills, e.g. rent.", "skills/pay/SKILL.md", "web_extract", "先问我。不要付款。"]
)
def test_plain_words_stay_as_they_are(text):
    assert defused(text) == text


def test_a_credential_is_masked_before_the_text_is_cut(secret):
    assert secret[:20] not in defused(f"use {secret[:9]}\u200b{secret[9:]}", 40)


@given(st.lists(st.sampled_from([*'ab./:@<>"*_\n\u200b []()', "com", "http", "//"])).map("".join))
def test_no_mixture_gets_through(text):
    assert not re.search(r'://|[@<>"*\n\u200b]|(^|\s)/\w|\w\.[a-z]{2}', defused(text))
