"""The `notify-url` setting. Such a URL holds a secret, so it has a private file, and only its scheme is ever shown."""

import re
from pathlib import Path

from soulgit.errors import SoulgitError, missing_extra
from soulgit.store.files import read_file, replace_file, writing_to

_FILE = "notify-url"
_SCHEME = r"[A-Za-z][A-Za-z0-9]{0,19}://"


def checked_urls(text: str) -> list[str]:
    """Several have spaces or commas between them. No refusal repeats any of the text."""
    try:
        import apprise
    except ModuleNotFoundError:
        raise missing_extra("notify", "`notify-url`") from None
    urls = re.split(rf"[\s,]+(?={_SCHEME})", text.strip().strip("'\"<>"))
    for number, url in enumerate(urls, 1):
        service = apprise.Apprise.instantiate(url) if re.match(_SCHEME, url) else None
        if service is None:
            cause = f"apprise knows no service by {f'URL {number}' if len(urls) > 1 else 'that URL'}"
            hint = "write it like ntfys://HOST/TOPIC or tgram://BOT_TOKEN/CHAT_ID, in quotes; see docs/messages.md"
            raise SoulgitError("bad_url", cause, hint)
        if getattr(service, "detect_owner", False) and not getattr(service, "targets", None):
            cause = "with no chat id, apprise asks Telegram for the bot's updates, which takes them from your agent"
            raise SoulgitError("bad_url", cause, "add your own id: tgram://BOT_TOKEN/CHAT_ID")
    return urls


def shown(urls: list[str]) -> str:
    return " ".join(f"{url.partition(':')[0]}://…" for url in urls)


def save_urls(local: Path, urls: list[str]) -> None:
    if urls:
        replace_file(local / _FILE, "\n".join(urls).encode(), mode=0o600)
        return
    with writing_to(local / _FILE):
        (local / _FILE).unlink(missing_ok=True)


def load_urls(local: Path) -> list[str]:
    return (read_file(local / _FILE) or b"").decode(errors="replace").splitlines()


def send_to(url: str, text: str) -> str | None:
    """What went wrong, if anything. Apprise's own words for it may quote the URL."""
    try:
        import apprise
    except ModuleNotFoundError:
        return "needs the `notify` extra, which was not installed"
    heading, _, rest = text.partition("\n")
    # As plain text, apprise escapes it for the services that take markup.
    sender = apprise.Apprise(url, asset=apprise.AppriseAsset(app_id="soulgit", interpret_emojis=False))
    if sender.notify(rest.strip() or heading, heading if rest else "", body_format=apprise.NotifyFormat.TEXT):
        return None
    return "could not be reached, or refused the message"
