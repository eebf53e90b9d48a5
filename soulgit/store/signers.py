"""Checking a commit's SSH signature against an allowed-signers file, as `git verify-commit` does."""

import hashlib
import subprocess
import tempfile
import time
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.store.git import Commit, Git

_TIMEOUT_SECONDS = 30
_LAST_DATE = 2**31 - 1


class Signers:
    def __init__(self, file: Path) -> None:
        self.file = file.expanduser().absolute()
        try:
            data = self.file.read_bytes() if self.file.is_file() else None
        except OSError:
            data = None
        if data is None:
            hint = "put it back or correct its permissions; nothing counts as signed until then"
            raise SoulgitError("bad_signers", f"the signers file {self.file} cannot be read", hint)
        self.digest = hashlib.sha256(data).hexdigest()
        lines = [line.split() for line in data.decode(errors="replace").splitlines()]
        entries = [
            words for words in lines if len(words) > 2 and not words[0].startswith(("#", "ssh-", "ecdsa-", "sk-"))
        ]
        self.principals = {name for words in entries for name in words[0].strip('"').split(",")}
        if not entries:
            hint = "write one line for each key: `you@example.org ssh-ed25519 AAAA…`"
            raise SoulgitError("bad_signers", f"the signers file {self.file} lists no signer", hint)
        self._usual: str | None = None

    def vouch(self, git: Git, commit: Commit, principal: str | None = None) -> bool:
        """Whether a listed key signed the commit; with `principal`, a key of theirs."""
        signed = git.signature(commit.id)
        if not signed or not signed[0].startswith(b"-----BEGIN SSH SIGNATURE-----"):
            return False
        with tempfile.TemporaryDirectory() as folder:
            signature = Path(folder, "signature")
            signature.write_bytes(signed[0] + b"\n")
            when = time.strftime("%Y%m%d%H%M%S", time.localtime(min(max(commit.time, 86400), _LAST_DATE)))
            options = ["-f", str(self.file), "-s", str(signature), f"-Overify-time={when}"]

            def verifies(name: str) -> bool:
                return _keygen("verify", "-n", "git", "-I", name, *options, payload=signed[1]) is not None

            if principal:
                return verifies(principal)
            # One person signs nearly everything, and trying them first halves the number of processes.
            if self._usual and verifies(self._usual):
                return True
            found = next(filter(verifies, (_keygen("find-principals", *options) or "").splitlines()), None)
            self._usual = found or self._usual
            return found is not None


def _keygen(*arguments: str, payload: bytes = b"") -> str | None:
    try:
        done = subprocess.run(
            ["ssh-keygen", "-Y", *arguments], input=payload, capture_output=True, timeout=_TIMEOUT_SECONDS, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        raise SoulgitError("no_ssh_keygen", "could not run ssh-keygen", "install OpenSSH 8.8 or later") from None
    return None if done.returncode else done.stdout.decode(errors="replace")
