"""Who may read and write a file."""

import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_ACL = "system.posix_acl_access"


class Access(NamedTuple):
    mode: int
    owner: int
    group: int
    acl: str = ""
    """Linux's access control list, in hex."""

    def give_to(self, file: Path) -> None:
        """Only root can change the owner, and anyone else only to a group of their own. The rest always applies."""
        if hasattr(os, "chown"):
            with suppress(OSError):
                os.chown(file, self.owner if os.geteuid() == 0 else -1, self.group)
        if self.acl:
            with suppress(OSError):
                os.setxattr(file, _ACL, bytes.fromhex(self.acl))
        file.chmod(self.mode)

    @property
    def can_be_given(self) -> bool:
        """Whether a file that this process makes can have this owner."""
        return not hasattr(os, "geteuid") or os.geteuid() in (0, self.owner)


def access_of(file: Path) -> tuple[int, Access] | None:
    """A regular file's inode and access."""
    try:
        status = file.lstat()
    except OSError:
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    acl = ""
    with suppress(OSError, AttributeError):  # most files have none, and other systems lack the call
        acl = os.getxattr(file, _ACL).hex()
    return status.st_ino, Access(stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid, acl)
