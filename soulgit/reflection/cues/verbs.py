"""Enough English grammar to tell "Always cite sources" from "Always a pleasure"."""

import re

# Verbs that can be ordered. Those of state (know, care, like, mind, need, see, want) are absent on purpose.
_VERBS = """
abbreviate accept access acknowledge act add address adjust agree aim alert allow alter amend announce answer apologise
append apply approve archive argue arrange ask assign assume attach audit avoid await back be begin benchmark bill blame
block bold book borrow branch break brief bring browse build bump bundle buy cache call cancel capitalize capture carry
catch cc challenge change charge chat check cherry choose cite clarify clean clear click clone close code collect
combine comment commit compare compile complain complete compliment compress configure confirm connect consider consult
contact continue convert copy correct count cover create credit criticise curse cut debug decide declare decline default
define delay delete deliver demand deny deploy deposit describe design detail disable disclose discuss dispatch display
distinguish divide do document double download draft draw drop dump earn echo edit email embed enable encrypt end
enforce engage ensure enter err escape exceed exclude execute expand explain export expose express fake feed fetch file
fill filter find finish fix flag flatter flip focus fold follow force fork format forward gather get give go gossip
grant greet grep group guess handle hardcode hedge help hide highlight hold honor honour ignore imply import improve
include increase indent inform insert inspect install insult interrupt introduce invent invite involve italicise join
joke judge justify keep kill label launch lead learn leave lecture lend let lie limit link lint list listen load lock
log look lower mail maintain make manage mark mask match measure meet mention merge message migrate mix mock modify
monitor move mute nag name narrate nest notify nudge number obey offend offer omit open order output override pad
paraphrase pass paste patch pause pay perform phone pick pin ping place plan play poll post praise prefer prefix prepare
present preserve pretend prevent print proceed promise prompt proofread propose protect provide prune publish pull
purchase push put query question quote raise ramble rank reach read reason rebase recap recommend record redact refer
refund refuse reject release remind remove repeat replace reply report repost request require reserve reset resolve
respect respond restore resume retain return reveal revert review revise round run rush save say scan schedule scrape
search seek select sell send separate serve set share ship shorten shout show sign signal simplify skip snooze sort
sound source spam spawn speak specify spell spend split spoil squash stage start stash state stay stick store stream
structure submit subscribe substitute sugarcoat suggest sum supply support suppress surface swear switch sync tag take
talk tease tell test text thank think throw tidy tip touch track trade transcribe transfer treat triage trigger trim
trust try turn tweet type update upgrade upload use vary view volunteer vote wait wake warn waste watch wipe withdraw
withhold word work wrap write
"""
_KNOWN = frozenset(_VERBS.split())
# How the agent talks, as opposed to what it is doing just now.
_MANNER = "apologise apologize be call curse flatter guess hedge joke lecture nag ramble repeat say shout swear use"
_STATES = frozenset({"forget", "know", "like", "mean", "need", "see", "want"})
_PREFIX = r"^(?:re|un|over|auto|pre|double|cross|force|fact|second|hard|spell)-?"
_COINED = r"[a-z]{3,}(?:ize|ify|[aeiou][a-z]{1,2}ate)|(?:summar|apolog|organ|priorit|moral|capital)ise|analy[sz]e"
# A word outside the list passes if an object follows it, unless it is a past form, an adverb or a preposition.
_TAKES_OBJECT = (
    r"(?!(?:been|seen|done|had|have|has|was|were|heard|got|met|found|made|said|told|took|saw|did|felt|knew|lost|left"
    r"|kept|gave|sent|mind|love|hate|enjoy|understand|not|just|quite|all|both|half|such|what|with|for|from|into|about"
    r"|over|under|after|before|near|and|but|the|you)\b)[a-z]{3,}(?<!ed)(?<!ly)(?<!en)(?<!ing)(?<![^s]s)(?<!ght)"
    r" (?:the|my|your|our|an?|any|all|every|each) "
)
_THIRD_PERSON = {"am": "is", "have": "has", "do": "does", "go": "goes", "don't": "doesn't", "haven't": "hasn't"}
_CONTRACTIONS = {"'m": " is", "'ve": " has", "'ll": " will", "'d": " would"}


def is_verb(word: str) -> bool:
    word = word.lower()
    return word in _KNOWN or re.sub(_PREFIX, "", word) in _KNOWN or re.fullmatch(_COINED, word) is not None


def command(text: str) -> str | None:
    """The text, if it starts with a verb that can be ordered."""
    verb, space, rest = text.partition(" ")
    is_order = is_verb(verb.rstrip(",")) or (verb.lower() not in _STATES and re.match(_TAKES_OBJECT, text, re.I))
    return verb.lower() + space + rest if is_order else None


def command_from_gerund(text: str) -> str | None:
    """`using emoji and adding tags` gives `use emoji or add tags`, ready to follow "Do not"."""
    first, *rest = text.split(" ")
    verb = _plain_verb(first)
    if not verb:
        return None
    words = [verb]
    for word in rest:
        if words[-1] in ("and", "or") and (plain := _plain_verb(word)):
            words[-1:] = ["or", plain]
        elif words[-1] == "and" and (word == "just" or (is_verb(word) and word != rest[-1])):
            # "Stop guessing and read the file": the second half is no part of the ban.
            return " ".join(words[:-1])
        else:
            words.append(word)
    return " ".join(words)


def manner(text: str) -> str | None:
    """The text as a command, if it is about how the agent talks."""
    if text.partition(" ")[0].lower() not in _MANNER.split():
        return None
    return command(text)


def habit_from_gerund(text: str) -> str | None:
    """As `command_from_gerund`, except that a bare "stop scanning" is about the task in hand."""
    found = command_from_gerund(text)
    if found and " " not in found:
        return manner(found)
    return found


def about_the_user(text: str) -> str:
    """`unless I ask` gives `unless the user asks`."""
    text = re.sub(r"\b[Ii]('m|'ve|'ll|'d)\b", lambda found: f"the user{_CONTRACTIONS[found[1]]}", text)
    text = re.sub(r"(?<!\S)[Ii] (\w+ly )?([\w']+)", lambda found: f"the user {found[1] or ''}{_does(found[2])}", text)
    text = re.sub(r"(?<!\S)(?:my|mine)(?![^\s,])", "the user's", text, flags=re.I)
    return re.sub(r"(?<!\S)(?:me|myself)(?![^\s,])", "the user", text, flags=re.I)


def _plain_verb(gerund: str) -> str | None:
    stem = gerund.lower().removesuffix("ing")
    if stem == gerund.lower():
        return None
    undoubled = stem[:-1] if stem[-1:] == stem[-2:-1] else ""
    return next(filter(is_verb, (stem, f"{stem}e", undoubled, f"{stem[:-1]}ie")), None)


def _does(verb: str) -> str:
    if verb in _THIRD_PERSON or not (is_verb(verb) or verb in _STATES):
        return _THIRD_PERSON.get(verb, verb)
    if re.search(r"[^aeiou]y$", verb):
        return f"{verb[:-1]}ies"
    return f"{verb}es" if verb.endswith(("s", "sh", "ch", "x")) else f"{verb}s"
