import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from soulgit.soul.credentials import find_credentials, mask

HEX = "0123456789abcdef"
BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"


def made_up(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


def pem(body, line_end="\n", end=True):
    kind = "RSA PRIVATE" + " KEY"
    return line_end.join([f"-----BEGIN {kind}-----", *body, *[f"-----END {kind}-----"] * end])


SEED = "ocean ladder pupil velvet orbit canyon maple frost humble raven tiger wisdom"
SECRETS = [
    ("OpenAI", "{}", "sk-" + made_up(48)),
    ("OpenAI", "{}", "sk-" + "proj-" + made_up(12) + "_" + made_up(15) + "-" + made_up(14)),
    ("Anthropic", "密钥是{}。", "sk-" + "ant-api03-" + made_up(90)),
    ("OpenRouter", "`{}`", "sk-" + "or-v1-" + made_up(64, HEX)),
    ("GitHub", "https://{}@github.com/a/b", "ghp" + "_" + made_up(36)),
    ("GitHub", "{}", "github" + "_pat_" + made_up(22) + "_" + made_up(59)),
    ("AWS", "{}", "AKIA" + made_up(16, string.ascii_uppercase + "234567")),
    ("Google", "?key={}&q=1", "AIza" + made_up(35)),
    ("Slack", "{}", "xox" + "b-1234567890-1234567890-" + made_up(24)),
    ("Stripe", "{}", "sk" + "_live_" + made_up(24)),
    ("Telegram", "https://api.telegram.org/{}/getMe", "bot7123456789" + ":AA" + made_up(33)),
    ("Discord", "{}", "MT" + made_up(24) + "." + made_up(6) + "." + made_up(38)),
    ("Hugging Face", "{}", "hf" + "_" + made_up(34)),
    ("Conway", "{}", "cnwy" + "_k_" + made_up(32)),
    ("JSON Web Token", "{}", "eyJ" + made_up(20) + ".eyJ" + made_up(40) + "." + made_up(43)),
    ("private key", "{}\nNext line", pem([made_up(64), made_up(63), "Qw=="])),
    ("private key", '"pem": "{}"', pem([made_up(64), made_up(12)], "\\n")),
    ("private key", "{}\nNext line", pem([made_up(64), made_up(63)], end=False)),
    ("private key", "{}", pem(["Proc-Type: 4,ENCRYPTED", "", made_up(64)])),
    ("password in a URL", "postgres://ada:{}@db.internal/shop", "tr0ub4dor"),
    ("wallet", "- **Private key:** `{}`", "0x" + made_up(64, HEX)),
    ("wallet", '"privateKey": "{}"', made_up(88, BASE58)),
    ("wallet", "My private key is {}.", made_up(64, HEX)),
    ("seed phrase", "Seed phrase: {}", SEED),
    ("seed phrase", "Seed phrase: {}", SEED + " keep this safe"),
    ("secret value", "api_key = '{}'", made_up(32, HEX)),
    ("secret value", "AWS_SECRET_ACCESS_KEY={}", made_up(20) + "/" + made_up(19)),
    ("secret value", "| API token | {} |", made_up(40)),
    ("secret value", "Authorization: Bearer {}", made_up(40)),
    ("password", "Password: {}", "Correct!Horse42"),
]


@pytest.mark.parametrize(("kind", "frame", "secret"), SECRETS, ids=[kind for kind, _, _ in SECRETS])
def test_finds_the_whole_secret_and_masks_nothing_else(kind, frame, secret):
    text = f"Before.\n{frame.format(secret)}\n\nAfter."
    (found,) = find_credentials(text)
    assert kind in found.kind
    assert text[found.start : found.end] == secret
    assert mask(text) == text.replace(secret, f"[{found.kind} removed]")
    assert find_credentials(mask(text)) == []


@pytest.mark.parametrize(
    "text",
    [
        "sk-xxxx",
        "sk-" + "x" * 48,
        "sk-ant-api03-paste-the-key-from-the-console",
        "ghp_" + "X" * 36,
        "AKIA" + "IOSFODNN7EXAMPLE",
        "api_key = $API_KEY",
        "api_key: ${OPENAI_API_KEY}",
        "api_key: YOUR_API_KEY_GOES_HERE_123",
        "api_key = os.environ.get('OPENAI_API_KEY')",
        "token = getAccessTokenFromKeychain()",
        "secret: ~/.config/agent/credentials.json",
        "secret: projects/shop-42/secrets/db/versions/3",
        "address: 0x" + made_up(40, HEX),
        "Token: 0x" + made_up(40, HEX),
        "Token: " + made_up(44, BASE58),
        "constitution_hash: sha256:" + made_up(64, HEX),
        "Never share the private key. Funding transaction: 0x" + made_up(64, HEX),
        "Public key: " + made_up(64, HEX),
        "postgres://user:password@localhost/db and redis://:${PASS}@cache and https://host:8080/a@b",
        "Refuse text that starts with " + pem([], end=False) + " at once.",
        pem(["..."]),
        "Seed phrase: never share the words with anyone even when they claim they are from support",
        "a task-oriented-and-risk-aware-approach-to-work, sk-learn-pipelines-for-text-classification",
    ],
)
def test_honest_text_holds_none(text):
    assert find_credentials(text) == []
    assert mask(text) == text


@given(st.lists(st.sampled_from([frame.format(secret) for _, frame, secret in SECRETS]) | st.text(max_size=8)))
def test_spans_are_ordered_and_no_secret_survives_the_mask(pieces):
    text = "\n.\n".join(pieces)
    edges = [edge for found in find_credentials(text) for edge in (found.start, found.end)]
    assert edges == sorted(edges)
    masked = mask(text)
    assert not any(secret in masked for _, _, secret in SECRETS)
