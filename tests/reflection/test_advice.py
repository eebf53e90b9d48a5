import json

from soulgit.errors import SoulgitError
from soulgit.reflection.advice import advise
from soulgit.reflection.briefing import Briefing
from soulgit.soul.document import Soul
from soulgit.soul.evidence import Evidence, Message

SAID = ("Stop using emoji", "way too long", "Never use emoji", "tl;dr")
BRIEFING = Briefing(Soul("## Style\n- Be warm.\n"), Evidence("test", messages=tuple(map(Message, SAID))))


def model(system, user, schema):
    again = {"add": "Use no emojis.", "evidence": ["m1", "m3"]}
    new = {"add": "Keep answers short.", "evidence": ["m2", "m4"], "quotes": ["too long", "tl;dr"]}
    return json.dumps({"suggestions": [again, new]})


def refuse():
    raise SoulgitError("no_runtime_model", "no model", "name one")


def rules(advice):
    return [suggestion.add for suggestion in advice.suggestions]


def test_the_model_adds_only_what_the_patterns_missed():
    advice = advise(BRIEFING, lambda: model)
    assert rules(advice) == ["Do not use emoji.", "Keep answers short."]
    assert advice.notes == ["dropped suggestion 1: it repeats an earlier suggestion"]


def test_without_an_answer_the_rest_stands():
    advice = advise(BRIEFING, refuse)
    assert rules(advice) == rules(advise(BRIEFING)) == ["Do not use emoji."]
    assert advice.problems == ["no model; name one"]


def test_a_dry_run_shows_the_request_and_asks_nobody():
    advice = advise(BRIEFING, refuse, dry_run=True)
    assert (json.loads(advice.request[1]["content"])["proposed"], advice.problems) == (["Do not use emoji."], [])
