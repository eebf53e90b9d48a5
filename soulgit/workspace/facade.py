"""`Workspace`: every job of this package on one object."""

from soulgit.workspace.adopting import Adopting
from soulgit.workspace.approving import Approving
from soulgit.workspace.blaming import Blaming
from soulgit.workspace.creating import Creating
from soulgit.workspace.diffing import Diffing
from soulgit.workspace.editing import Editing
from soulgit.workspace.hooks import Hooking
from soulgit.workspace.inbox import Inbox
from soulgit.workspace.personalities import Personalities
from soulgit.workspace.prompting import Prompting
from soulgit.workspace.reading import Reading
from soulgit.workspace.reflecting import Reflecting
from soulgit.workspace.remotes import Remotes
from soulgit.workspace.restoring import Restoring
from soulgit.workspace.scoring import Scoring
from soulgit.workspace.settings import Configuring
from soulgit.workspace.status import Reporting
from soulgit.workspace.syncing import Syncing
from soulgit.workspace.validating import Validating
from soulgit.workspace.verifying import Verifying


class Workspace(
    Adopting,
    Approving,
    Blaming,
    Configuring,
    Creating,
    Diffing,
    Editing,
    Hooking,
    Inbox,
    Personalities,
    Prompting,
    Reading,
    Reflecting,
    Remotes,
    Reporting,
    Restoring,
    Scoring,
    Syncing,
    Validating,
    Verifying,
):
    """A git repository of souls. Get one from `Workspace.open` or `Workspace.init`.

    It prints nothing, asks nothing, and holds no lock between calls. Every refusal is a `SoulgitError`.
    """
