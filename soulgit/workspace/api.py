"""`Workspace`: every job of this package on one object."""

from soulgit.workspace.guard.settings import Configuring
from soulgit.workspace.guard.status import Reporting
from soulgit.workspace.guard.sync import Syncing
from soulgit.workspace.history.blame import Blaming
from soulgit.workspace.history.log import Reading
from soulgit.workspace.history.restore import Restoring
from soulgit.workspace.history.scores import Scoring
from soulgit.workspace.history.verify import Verifying
from soulgit.workspace.personalities.listing import Personalities
from soulgit.workspace.personalities.prompt import Prompting
from soulgit.workspace.remotes.results import Remotes
from soulgit.workspace.review.approving import Approving
from soulgit.workspace.review.diff import Diffing
from soulgit.workspace.review.editing import Editing
from soulgit.workspace.review.inbox import Inbox
from soulgit.workspace.review.reflecting import Reflecting
from soulgit.workspace.review.validation import Validating
from soulgit.workspace.setup.hooks import Hooking
from soulgit.workspace.setup.init import Creating
from soulgit.workspace.setup.links import Adopting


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
