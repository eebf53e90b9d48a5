"""Keeping the repository small. pygit2 never packs, and loose objects cost 12 kB a version."""

import os
from contextlib import suppress

from soulgit.store.git import Git

# The collection takes no ref lock, so it can neither block a writer nor leave a lock behind.
_SETTINGS = ("gc.auto=500", "gc.packRefs=false", "gc.reflogExpire=never", "gc.reflogExpireUnreachable=never")


def pack_now_and_then(git: Git, commit: str) -> None:
    """After one commit in 64, let git pack in the background if there is enough to pack."""
    if int(commit[:2], 16) >= 4 or git.setting("gc.auto") == "0":
        return
    import subprocess

    options = [word for setting in _SETTINGS for word in ("-c", setting)]
    environment = {name: value for name, value in os.environ.items() if name not in ("GIT_INDEX_FILE", "GIT_WORK_TREE")}
    # Without the git program everything still works, only larger.
    with suppress(OSError):
        subprocess.run(
            ["git", f"--git-dir={git.git_dir}", *options, "gc", "--auto", "--quiet"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=environment,
            check=False,
        )
