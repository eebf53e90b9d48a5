"""Commit signatures made with an SSH key, in the form that `git verify-commit` accepts."""

from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.store.git import Signer
from soulgit.store.trailers import one_line


def ssh_signer(key: Path) -> Signer:
    """`key` is a private key, or a public one whose private half an agent holds."""

    def sign(payload: bytes) -> str:
        import subprocess

        command = ["ssh-keygen", "-Y", "sign", "-n", "git", "-f", str(key.absolute())]
        try:
            done = subprocess.run(command, input=payload, capture_output=True, check=False)
        except OSError as error:
            raise SoulgitError(
                "sign_failed", f"could not run ssh-keygen: {error.strerror}", "install OpenSSH"
            ) from None
        if done.returncode:
            cause = f"could not sign with {key}: {one_line(done.stderr.decode(errors='replace'))}"
            raise SoulgitError("sign_failed", cause, "name a usable key with `soulgit config signing-key PATH`")
        return done.stdout.decode().rstrip("\n")

    return sign
