"""Find credentials in a text, without ever handing their values on."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple


class Credential(NamedTuple):
    """`text[start:end]` is the secret, and `kind` names it for a message: `GitHub token`."""

    kind: str
    start: int
    end: int


def find_credentials(text: str) -> list[Credential]:
    """Every credential in text order, without overlaps. Placeholders, addresses and hashes are none."""
    found: list[Credential] = []
    for credential in sorted(_candidates(text), key=lambda credential: credential.start):
        if found and credential.start < found[-1].end:
            found[-1] = found[-1]._replace(end=max(found[-1].end, credential.end))
        else:
            found.append(credential)
    return found


def mask(text: str) -> str:
    """The text with each credential replaced by a note of its kind."""
    pieces, position = [], 0
    for credential in find_credentials(text):
        pieces += [text[position : credential.start], f"[{credential.kind} removed]"]
        position = credential.end
    return "".join(pieces) + text[position:]


def _candidates(text: str) -> Iterator[Credential]:
    # A pattern is compiled only for a text that holds one of its cues, so most texts cost a few substring searches.
    for kind, cues, pattern in _FORMATS:
        if _holds_any(text, cues):
            for found in re.finditer(rf"(?<![A-Za-z0-9])(?:{pattern})", text, re.ASCII):
                if not _is_placeholder(found[0]):
                    yield Credential(kind, *found.span())
    lower = text.lower()
    for kind, cues, pattern, is_secret in _IN_CONTEXT:
        if _holds_any(lower, cues):
            for found in re.finditer(pattern, text, re.ASCII):
                if is_secret(found):
                    yield Credential(kind, *found.span("value"))


def _holds_any(text: str, cues: tuple[str, ...]) -> bool:
    for cue in cues:  # noqa: SIM110 (`any` with a generator takes three times as long, and every text comes here)
        if cue in text:
            return True
    return False


def _is_placeholder(value: str) -> bool:
    """Whether a value only shows where a secret would go: `sk-xxxx`, `YOUR_KEY`, `sk-paste-the-key-here`."""
    if re.search(r"xxxx|XXXX|0{16}|your|YOUR|Your[A-Z_-]|(?i:example|placeholder|redacted|changeme)", value):
        return True
    return all(re.fullmatch(r"[a-z]{0,15}\d{0,4}|[A-Z]{1,15}\d{0,4}", word) for word in re.split(r"[-_./:]", value))


def _is_filled_in(found: re.Match[str]) -> bool:
    return not _is_placeholder(found["value"])


def _is_url_password(found: re.Match[str]) -> bool:
    value = found["value"]
    stand_in = r"[$<{\[(*.…]|%[A-Z_]+%|%s$|[A-Z_]+$|(?i:x+$|x-oauth|your|example|changeme|redacted|密码)"
    word = r"(?i)(?:[a-z]{1,8}[-_]?)?(?:pass(?:word|wd)?|pwd?|secret|token|key)"
    return value != found["user"] and not re.match(stand_in, value) and not re.fullmatch(word, value)


def _is_seed_phrase(found: re.Match[str]) -> bool:
    words = re.findall("[a-z]+", found["value"])
    return len(words) in (12, 15, 18, 21, 24, 25) and _NEVER_IN_A_SEED.isdisjoint(words)


def _is_random(found: re.Match[str]) -> bool:
    value = found["value"]
    if _is_placeholder(value) or re.fullmatch(r"0x[0-9a-fA-F]{39,40}", value) or value.startswith("~/"):
        return False
    # A bare "token" is as often a coin, named by its public address.
    if found["label"].lower() == "token" and re.fullmatch(rf"0x[0-9a-fA-F]{{64}}|{_BASE58}{{43,44}}", value):
        return False
    if re.fullmatch(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}", value):
        return True
    # Names and paths change between letters and digits, or into capitals, far less often than random text does.
    turns = len(re.findall(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z](?![a-z]{2}))", value))
    return len(set(value)) >= 8 and turns >= max(3, len(value) // 10) and bool(re.search(r"[A-Za-z0-9]{10}", value))


def _is_strong_password(found: re.Match[str]) -> bool:
    value = found["value"]
    mixed = all(re.search(kind, value) for kind in ("[a-z]", "[A-Z]", r"\d"))
    return mixed and "://" not in value and not _is_placeholder(value)


# Repeats are bounded or possessive, and none starts again inside a run that failed, which keeps the time linear.
_FORMATS: tuple[tuple[str, tuple[str, ...], str], ...] = (
    ("Anthropic API key", ("sk-ant-",), r"sk-ant-[\w-]{20,}+"),
    ("OpenRouter API key", ("sk-or-",), r"sk-or-v\d-[A-Za-z0-9]{32,}+"),
    ("OpenAI-style API key", ("sk-",), r"sk-(?:(?:proj|svcacct|admin)-|(?=[\w-]{0,24}?[A-Za-z0-9]{20}))[\w-]{20,}+"),
    ("GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"gh[pousr]_[A-Za-z0-9]{30,}+"),
    ("GitHub token", ("github_pat_",), r"github_pat_\w{30,}+"),
    ("GitLab token", ("glpat-",), r"glpat-[\w-]{20,}+"),
    ("AWS access key", ("AKIA", "ASIA"), r"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("Google API key", ("AIza",), r"AIza[\w-]{35,}+"),
    ("Google OAuth secret", ("GOCSPX-", "ya29."), r"(?:GOCSPX-|ya29\.)[\w-]{24,}+"),
    ("Slack token", ("xox", "xapp-"), r"(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{16,}+"),
    ("Slack webhook", ("hooks.slack.com",), r"hooks\.slack\.com/services/T\w{6,14}/B\w{6,14}/\w{20,}+"),
    ("Stripe key", ("k_live_", "k_test_", "whsec_"), r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{20,}+"),
    ("Telegram bot token", (":AA",), r"(?:bot)?\d{6,12}:AA[\w-]{30,}+"),
    ("Discord webhook", ("/api/webhooks/",), r"discord(?:app)?\.com/api/webhooks/\d{15,22}/[\w-]{50,}+"),
    (
        "Discord bot token",
        ("MT", "Mj", "Mz", "ND", "NT", "Nj", "Nz", "OD", "OT"),
        r"[MNO][DTjz][\w-]{22,26}\.[\w-]{6}\.[\w-]{27,}+",
    ),
    ("Hugging Face token", ("hf_",), r"hf_[A-Za-z0-9]{30,}+"),
    ("Conway API key", ("cnwy_k_",), r"cnwy_k_[\w-]{12,}+"),
    ("Groq API key", ("gsk_",), r"gsk_[A-Za-z0-9]{40,}+"),
    ("xAI API key", ("xai-",), r"xai-[A-Za-z0-9]{40,}+"),
    ("Perplexity API key", ("pplx-",), r"pplx-[A-Za-z0-9]{40,}+"),
    ("Tavily API key", ("tvly-",), r"tvly-(?:dev-|prod-)?[A-Za-z0-9]{24,}+"),
    ("Notion token", ("ntn_",), r"ntn_[A-Za-z0-9]{40,}+"),
    ("npm token", ("npm_",), r"npm_[A-Za-z0-9]{36,}+"),
    ("PyPI token", ("pypi-AgE",), r"pypi-AgE[\w-]{50,}+"),
    ("SendGrid API key", ("SG.",), r"SG\.[\w-]{22}\.[\w-]{43,}+"),
    ("age secret key", ("AGE-SECRET-KEY-1",), r"AGE-SECRET-KEY-1[A-Z0-9]{50,}+"),
    ("wallet private key", ("xprv", "nsec1"), r"xprv[A-Za-z0-9]{100,}+|nsec1[a-z0-9]{58,}+"),
    ("JSON Web Token", ("eyJ",), r"(?<![_-])eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{16,}+"),
)

_BASE58 = "[1-9A-HJ-NP-Za-km-z]"
# What stands between a label and its value, in Markdown, JSON, a table, a shell or a sentence.
_IS = r"""[\\"'`*_]{0,4}(?: ?\([^()\n]{1,30}\))?[* \t]{0,8}(?:[:=：|]|is\b:?|是|为)[\s\\"'`*>]{0,24}"""
_PEM_BREAK = r"(?:[\s>\"',]|\\[rn]){0,40}+"
_NEVER_IN_A_SEED = frozenset({"the", "and", "for", "not", "with", "your", "are", "from", "should", "anyone", "them"})

_IN_CONTEXT: tuple[tuple[str, tuple[str, ...], str, Callable[[re.Match[str]], bool]], ...] = (
    (
        "private key",
        ("-----begin",),
        rf"(?P<value>-----BEGIN [A-Z0-9 ]{{0,20}}PRIVATE KEY(?: BLOCK)?-----{_PEM_BREAK}"
        rf"(?:[A-Z][\w-]{{2,20}}: [^\n\\]{{1,80}}+{_PEM_BREAK}){{0,4}}(?P<body>[A-Za-z0-9+/]{{16,}}+)={{0,2}}"
        rf"(?:(?:{_PEM_BREAK}[A-Za-z0-9+/=]++)*+{_PEM_BREAK}-----END [A-Z0-9 ]{{1,40}}-----"
        rf"|(?:{_PEM_BREAK}[A-Za-z0-9+/=]{{16,}}+)*+))",
        lambda found: bool(found["body"].strip("xX")),
    ),
    (
        "password in a URL",
        ("://",),
        r"://(?P<user>[^\s:/@]{0,100}+):(?P<value>[^\s/@]{3,200}+)@(?!(?:[\w-]{1,40}\.)?example\.)[\w\[]",
        _is_url_password,
    ),
    (
        "wallet private key",
        ("priv", "secret", "wallet", "signing", "私钥"),
        rf"(?i:(?:priv(?:ate)?|secret|wallet|signing)[ _-]?key|私钥)(?:{_IS}|[ `]{{1,3}})"
        rf"(?P<value>(?:0x)?[0-9a-fA-F]{{64}}|{_BASE58}{{86,88}}|[5KL]{_BASE58}{{50,51}})(?![A-Za-z0-9])",
        _is_filled_in,
    ),
    (
        "seed phrase",
        ("seed", "mnemonic", "recovery", "助记词"),
        rf"(?i:(?:seed|recovery|mnemonic)[ _-]?(?:phrase|words)|mnemonic|seed|助记词){_IS}"
        r"(?P<value>[a-z]{3,8}(?:,? [a-z]{3,8}\b){11,25}+)",
        _is_seed_phrase,
    ),
    (
        "secret value",
        ("key", "secret", "token", "passw", "bearer", "密钥", "密码", "令牌"),
        r"(?P<label>(?i:(?:api|access|secret|private|auth|app|master|encryption)[ _-]?(?:key|token)"
        r"|(?:bot|refresh)[ _-]?token|secret|_token|token|passw(?:or)?d|bearer|密钥|密码|令牌))"
        rf"(?:{_IS}|(?<=[Bb]earer) )(?P<value>[\w+/~-](?:\.?[\w+/~-]){{15,}}+={{0,2}})",
        _is_random,
    ),
    (
        "password",
        ("passw", "密码"),
        rf"(?i:passw(?:or)?d|密码){_IS}(?P<value>[A-Za-z0-9][\w!@#$%^&+=?./:-]{{11,}}+)",
        _is_strong_password,
    ),
)
