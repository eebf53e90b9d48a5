"""`Workspace`: every job of this package on one object."""

from soulgit.workspace.approving import Approving
from soulgit.workspace.creating import Creating
from soulgit.workspace.diffing import Diffing
from soulgit.workspace.editing import Editing
from soulgit.workspace.hooks import Hooking
from soulgit.workspace.inbox import Inbox
from soulgit.workspace.reading import Reading
from soulgit.workspace.reflecting import Reflecting
from soulgit.workspace.scoring import Scoring
from soulgit.workspace.status import Reporting
from soulgit.workspace.syncing import Syncing
from soulgit.workspace.validating import Validating


class Workspace(
    Approving,
    Creating,
    Diffing,
    Editing,
    Hooking,
    Inbox,
    Reading,
    Reflecting,
    Reporting,
    Scoring,
    Syncing,
    Validating,
):
    """A git repository of souls. Get one from `Workspace.open` or `Workspace.init`.

    It prints nothing, asks nothing, and holds no lock between calls. Every refusal is a `SoulgitError`.
    """
