"""The entry point. Hooks run on every commit of a soul, so they skip the command line's imports."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"]:
        from soulgit.cli.hook import run
    else:
        from soulgit.cli.app import run
    sys.exit(run(arguments))


if __name__ == "__main__":
    main()
