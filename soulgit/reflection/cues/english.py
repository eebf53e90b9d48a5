"""Standing instructions in English."""

from soulgit.reflection.cues.language import Form, Language
from soulgit.reflection.cues.verbs import about_the_user, command, command_from_gerund, habit_from_gerund, manner

_BODY = r"(?P<body>.+)"
_DONT = r"(?:don'?t|do not)"
_DEVICES = (
    r"(?:emojis?|emoticons?|markdown|bullets?(?: points?| lists?)?|tables|headings|headers|jargon|slang|hashtags"
    r"|em[ -]?dash(?:es)?|exclamation (?:marks|points)|disclaimers|preambles?|filler|puns|bold)"
)
_FINE = r"(?:is|are) (?:\w+ly )?(?:fine|ok|okay|allowed|welcome)"
_DAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"


def _finish(scope: str, rule: str) -> str:
    sentence = about_the_user(f"{scope}, {rule}" if scope else rule)
    return f"{sentence[0].upper()}{sentence[1:]}."


ENGLISH = Language(
    script="[a-z]",
    cue=(
        r"\b(?:always|never|no|not|don'?t|stop|quit|avoid|refrain|enough|drop|lose|from|forward|future|henceforth|every"
        r"|each|whenever|times|default|remember|sure|forget|ignore|disregard|scra\w+|cancel|mind|wrong|back|kidding"
        r"|you can|you may|feel free|ahead|fine|ok|okay|allowed|welcome|start|resume|like|miss|again|actually|use"
        r"|shouldn't|mustn't|nevermind)\b"
    ),
    forms=(
        Form(
            rf"(?:forget|ignore|disregard|scratch|never ?mind) (?:what i said|(?:the|my|that) rule) {_BODY}", "retract"
        ),
        Form(rf"(?:forget|drop|scrap|cancel|ignore) (?:about )?(?:the|my|that) {_BODY} (?:rule|thing)", "retract"),
        Form(rf"(?:never ?mind|i changed my mind|i was wrong) about {_BODY}", "retract"),
        Form(
            rf"(?:you {_DONT} (?:have|need) to|(?:there's )?no need (?:to|for)|you can (?:stop|skip)) {_BODY}",
            "need_not",
        ),
        Form(rf"(?:you no longer (?:have|need) to|{_DONT} always|{_DONT} bother) {_BODY}", "need_not"),
        Form(
            rf"(?:you (?:can|may)|feel free to|go ahead and|it'?s (?:fine|ok|okay) to|you're allowed to) {_BODY}", "may"
        ),
        Form(
            rf"(?:go back to|start|resume|bring back|i {_DONT} mind|i (?:do |actually )?(?:like|miss)) {_BODY}", "may"
        ),
        Form(rf"{_BODY} {_FINE}(?: now| after all| with me| by me)?", "may"),
        Form(rf"never forget to {_BODY}", "do", "always {body}", firm=True, grammar=command),
        Form(rf"(?:{_DONT} forget|remember|make sure|be sure) (?:to|you) (?!always|never){_BODY}", "do"),
        Form(
            rf"(?:please )?always (?:(?:remember|make sure|be sure) (?:to|you) )?{_BODY}",
            "do",
            "always {body}",
            firm=True,
            grammar=command,
        ),
        Form(
            rf"(?:please )?(?:never(?: ever| again)?|{_DONT} ever|under no circumstances) {_BODY}",
            "avoid",
            "never {body}",
            firm=True,
            grammar=command,
        ),
        # "Stop running the tests" is as likely to be about the run in hand.
        Form(
            r"(?:please )?(?:stop|quit) (?P<body>\S+ (?:on |for |at )?the .+)",
            "avoid",
            "do not {body}",
            grammar=command_from_gerund,
        ),
        Form(
            rf"(?:please )?(?:stop|quit|avoid|refrain from|no more) {_BODY}",
            "avoid",
            "do not {body}",
            firm=True,
            grammar=habit_from_gerund,
        ),
        # "Please don't buy milk" is about today, and "please don't shout" is not.
        Form(rf"please {_DONT} {_BODY}", "avoid", "do not {body}", firm=True, grammar=manner),
        Form(
            rf"(?:please )?(?:{_DONT}|not to|i {_DONT} want you to|you (?:should|must)(?:n't| not)) {_BODY}",
            "avoid",
            "do not {body}",
            grammar=command,
        ),
        Form(
            rf"(?:please )?(?:no more|(?:stop|quit|enough) with|stop|drop|lose|avoid)(?: the)? "
            rf"(?P<body>{_DEVICES}\b.*)",
            "avoid",
            "do not use {body}",
            firm=True,
        ),
        Form(rf"(?:please )?no (?P<body>{_DEVICES}(?: in .+)?)", "avoid", "do not use {body}"),
        Form(rf"(?:please )?(?:no more|no|(?:stop|quit|enough) with) {_BODY}", "avoid"),
        Form(rf"(?:please )?only {_BODY}", "do", "only {body}", needs_lasting=True, grammar=command),
        Form(rf"(?:please )?{_BODY}", "do", "always {body}", needs_lasting=True, grammar=command),
        Form(rf"(?:please )?{_BODY}", "may", grammar=command),
    ),
    opener=(
        r"(?:(?:ok|okay|hey|hi|oh|ugh|also|and|but|so|just|again|actually|seriously|btw|by the way|thanks|thank you"
        r"|once more|one more thing|for the (?:last|\w+th|second|third) time|(?:as|like) i (?:said|asked)"
        r"|i(?:'ve| have)?(?: already)? (?:said|(?:told|asked) you)(?: (?:this|before|already|twice))*(?: to)?"
        r"|(?:a )?reminder|(?:\w+ )?rules?(?=:)|pl[sz]|i mean(?: it)?|note|important"
        r"|i(?:'d| would)? (?:want|need|like) you to"
        r"|(?:can|could|would|will) you(?= please| stop)"
        r"|(?:please )?(?:remember|make sure|be sure)(?: to| that you| you)?(?=[,:]| always| never)"
        r"|you (?:should|must|need to|have to)(?= always| never)|please(?=[,:]))\b[\s,:!]*)+"
    ),
    closer=(
        r"(?:[\s,]+(?:please|pl[sz]|thank(?:s| you)(?: so much)?|thx|ok|okay|again|lol|haha|though|at all))+$"
        r"| because\b.*"
    ),
    lasting=(
        r"\b(?:from (?:now|here|today) on(?:wards?| out)?|(?:going|moving) forward|in (?:the )?future|henceforth"
        r"|at all times|by default|any ?more|ever again|(?<=, )(?:ever|always)$)\b"
    ),
    scope=r"(?:when|whenever|every time|each time|if|unless|before|after|while|in|on|at(?! l[ea])|with|for|during)\b",
    new_clause=(
        r"(?:i|it|its|that|thats|this|they|you|we|he|she|there|just|so|since|because|instead|please|thanks|thank|ok|okay"
        r"|seriously|dude|man|(?:and |but |also )*(?:always|never|don'?t|do not|stop|no))\b"
    ),
    comma=", ",
    exception=r"\b(?:unless|except|but (?:only|just|not)|(?:only|just) (?:if|when|for))\b",
    concession=r"\b(?:but|except\w*|unless|only|though|fine|allowed|you can|(?:is|are) ok(?:ay)?)\b",
    degree=(
        r"\b(?:so|too|as) (?:much|many|often|long)\b|\bbe (?:so|too|overly) |\b(?:all the|every|each) time\b"
        r"|\bkeep \w+ing\b|\b(?:less|fewer|constantly|over\w*ly|excessive\w*|rare\w*|sparing\w*|minim\w+)\b"
        rf"|\b(?:on|at) (?:weekend|weekday|{_DAY})s\b|\bevery (?:day|morning|evening|night)\b"
    ),
    one_off=(
        r"\b(?:today|tonight|tomorrow|yet|(?:for|right|just) now|(?:for|at) the moment|for a (?:bit|while|sec\w*)"
        rf"|(?:this|next) (?:time|one|week|month|morning|afternoon|evening|{_DAY})"
        r"|(?:just|this) once|(?:for|in|on) this|for the (?:next|rest)|(?:until|till)(?! (?:i|you)\b(?!.*\bback))"
        r"|just kidding|jk)\b"
    ),
    pointing=(
        r"\b(?:this|these|those|here|above)\b|\b(?:that|there|now|so)$|^(?!keep )\S+ (?:it|that|them|him|her)\b"
        r"|^(?:say never|give up|get me wrong|be (?:silly|ridiculous|sorry|shy)|think\b(?! (?:before|step|through))"
        r"|(?:go|start|ask|change|check|tell me|wait|look back|do anything|work|search|talk|run|try|write|read|look)$"
        r"|let (?:me down|go)|get a?round|\S+ (?:will|is|are|was|were|has)\b)"
        r"|(?<!want anything )(?<!need anything )\belse$"
    ),
    question=(
        r"^(?!.*\b(?:can|could|would|will) you (?:please|stop)\b).*(?<! ok)(?<! okay)\?$"
        r"|^(?:why|how come|should i|do you|did you)\b"
    ),
    reported=(
        r"(?<!\bi )(?<!'ve )(?<!already )(?<!have )"
        r"\b(?:said|says|wrote|writes|(?:they|used to) say|(?:told|tells) me)\b"
    ),
    never_mind=(
        r"(?:no,? |wait,? )?(?:never ?mind(?: that)?|(?:scratch|forget|ignore|cancel) (?:that|it|what i (?:just )?said)"
        r"|i take (?:that|it) back|just kidding|i changed my mind)"
    ),
    negation=(
        r"\b(?:no|not|never|nor|avoids?|stop|skip|refuses?|zero|don'?ts?|cannot|forbidden|banned|dislikes?|hates?"
        r"|less|fewer|too (?:much|many))\b|n't\b"
    ),
    unless=r"\b(?:without|unless|until)\b",
    without=r"\bwithout\b",
    preference=r"\b(?:prefer\w*|wants?|likes?|expects?|asked|told|always|must|should)\b",
    failure=r"\b(?:fail|error|retr[yi]|broken|unreliable|avoid|never|do not)",
    filler=(
        "a an the and or of to in on at for with by from into as is are be been being am it its that this than then so"
        " too very really just only all any every each some many much more such i me my we us our you your user users"
        " s t m ve ll d re please always never not no do does don dont stop avoid ever again anymore now will would"
        " should must can may without unless until before first when whenever if about up out use put add include give"
        " make keep get provide write speak talk say answer reply replies respond response message text time thing"
        " anything something everything sure unit less fewer often"
    ),
    synonyms={
        "emoji": "emojis emoticon smiley",
        "short": "shorter brief briefly concise concisely succinct terse",
        "long": "longer verbose wordy lengthy detailed ramble",
        "casual": "casually informal",
        "formal": "formally",
        "apologize": "apologise apology apologies sorry",
        "ask": "confirm confirmation permission approval",
        "delete": "remove erase wipe deletion",
        "cite": "citation source reference",
        "bullet": "bulleted",
        "summary": "summaries summarize summarise recap",
        "email": "mail",
        "want": "need",
        "invent": "fabricate hallucinate",
        "swear": "curse profanity",
        "chinese": "mandarin",
    },
    phrases={"invent": r"\bmak(?:e|ing) (?:\w+ )?up\b", "ask": r"\bcheck(?:ing)? (?:in )?with\b"},
    headings={
        "style": (
            r"(?:\w+_)?(?:style|tone|voice)(?:_\w+)?(?<!thinking_style)",
            r"communication|formatting|vibe|how_(?:i|you)_(?:talk|speak|write|communicate)",
            r"personality(?:_rules)?",
        ),
        "limit": (r"(?:\w+_)?(?:boundaries|limits|red_lines|guardrails|constraints|restrictions)",),
        "conduct": (
            r"(?:(?:core|hard|ground|house|general|operating|working)_)?rules|(?:\w+_)?guidelines|instructions",
            r"how_(?:i|you)_(?:work|operate)|behaviou?rs?|habits|work(?:ing)?_style",
            r"(?:\w+_)?principles|core_truths",
        ),
    },
    finish=_finish,
)
