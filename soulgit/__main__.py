"""The entry point. What runs on every turn or every commit is dispatched before the command line's imports."""

import gc
import sys

from soulgit import quick


def main() -> None:
    arguments = sys.argv[1:]
    status = quick.replay(arguments)
    if status is None:
        # Most of a short run is importing, which makes little garbage: the default collects in vain, again at exit.
        gc.set_threshold(200_000)
        if arguments[:1] == ["hook"]:
            from soulgit.cli.hook import run
        else:
            from soulgit.cli.app import run
        status = run(arguments)
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    main()
