"""Telling keys, settings, chats and databases, which never enter git, from an agent's other files."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from soulgit.runtimes.files import Private

SETTINGS = "the runtime's settings, which can hold keys"
KEYS = "a key or a login"
CHATS = "the runtime's record of chats"
BOOKKEEPING = "the runtime's own bookkeeping"
ANOTHER_AGENT = "another agent's file"

# These count in any folder. A skill often keeps its own keys and data beside its instructions.
_ANYWHERE = {
    "an environment file, which holds keys": ".env .env.* *.env .envrc",
    "a database": "*.db *.db-* *.sqlite *.sqlite-* *.sqlite3 *.sqlite3-* *.duckdb",
    KEYS: """
        *.pem *.key *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx id_rsa id_dsa id_ecdsa id_ecdsa_sk id_ed25519
        id_ed25519_sk .ssh .gnupg .aws .kube .secrets .netrc .npmrc .pypirc .pgpass .git-credentials wallet.json
        auth.json auth-profiles.json credentials.json .credentials.json token.json *_token.json token.pickle
        client_secret*.json service-account*.json service_account*.json secrets.json secrets.yaml secrets.yml
        secrets.toml cookies.txt
    """,
    SETTINGS: "openclaw.json openclaw.json.* automaton.json .claude.json .mcp.json",
}
_TEMPLATES = (".env.example", ".env.sample", ".env.template")


def _either(names: Iterable[str]) -> str:
    return "(?:" + "|".join(re.escape(name).replace(r"\*", "[^/]*") for name in names) + ")"


class PrivateFiles:
    """Letter case is ignored, because some disks ignore it."""

    def __init__(self, own: list[Private]) -> None:
        self._own = []
        for folder, names, reason in own:
            start = _either({str(folder), os.path.realpath(folder)})
            self._own.append((re.compile(f"{start}/{_either(names)}(/|$)", re.IGNORECASE), reason))
        self._general = [
            (re.compile(_either(names.split()), re.IGNORECASE), reason) for reason, names in _ANYWHERE.items()
        ]
        self._real_folders: dict[Path, Path] = {}

    def reason(self, file: Path) -> str | None:
        return self._by_path(file) or self._by_path(self._real(file))

    def _real(self, file: Path) -> Path:
        if os.path.islink(file):  # noqa: PTH114 (never raises)
            return Path(os.path.realpath(file))
        if file.parent not in self._real_folders:
            self._real_folders[file.parent] = Path(os.path.realpath(file.parent))
        return self._real_folders[file.parent] / file.name

    def _by_path(self, file: Path) -> str | None:
        path = file.as_posix()
        for pattern, reason in self._own:
            if pattern.match(path):
                return reason
        if file.name.lower() in _TEMPLATES:
            return None
        # A folder called `notes.db` is no database, but all of `.ssh` is private.
        names = [file.name, *(name for name in file.parts[:-1] if name.startswith("."))]
        for pattern, reason in self._general:
            if any(map(pattern.fullmatch, names)):
                return reason
        return None
