"""Shell commands that can be replayed exactly: printing into a file, a plain `sed -i`, and looking at files."""

import posixpath
import re
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise

from soulgit.policy.paths import absolute
from soulgit.policy.tools.effect import Arguments, Effect, Unplayable, Write, existing, text
from soulgit.policy.tools.shell_syntax import Command, commands
from soulgit.policy.turns import Place

_DOWNLOADS = r"\b(curl|wget|clone|pull|install|npx|uvx|unzip|tar)\b"
_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\"}


def running(arguments: Arguments, place: Place) -> Effect:
    script = text(arguments, "command")
    start = absolute(text(arguments, "workdir", "working_dir", default="."), place)
    shell = _Shell(start)
    understood = True
    try:
        for command in commands(script, place.user_home):
            shell.run(command)
    except Unplayable:
        # What came before still counts: the bytes have to match in any case.
        understood = False
    effect = Effect(tuple(shell.writes), tuple(shell.reads), tuple(shell.lists), shell=True)
    if shell.cwd != start:
        effect = replace(effect, cwd=shell.cwd)
    if understood:
        return effect
    fetches = shell.copies or re.search(_DOWNLOADS, script) is not None
    return replace(effect, outside=True, may_write=True, fetches=fetches)


@dataclass
class _Shell:
    cwd: str
    writes: list[Write] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)
    lists: list[str] = field(default_factory=list)
    copies: bool = False
    """It put the text of one file into another."""
    pipe: str | None = None

    def run(self, command: Command) -> None:
        if not command.words and command.output is None:
            return
        given = self.pipe
        if command.input is not None:
            given = command.input
        name, *words = command.words or ["true"]
        printed = self._output(name, words, given)
        self.pipe = None
        if command.output not in (None, "/dev/null"):
            self.copies = printed is None and bool(self.reads)
            self._save(command.output or "", printed, command.appends)
        elif command.piped:
            self.pipe = printed

    def _path(self, word: str) -> str:
        return posixpath.normpath(posixpath.join(self.cwd, word))

    def _save(self, word: str, printed: str | None, appends: bool) -> None:
        content = existing(printed)
        if appends:
            self.writes.append(Write(self._path(word), lambda old: (old or "") + content))
        else:
            self.writes.append(Write(self._path(word), lambda old: content))

    def _output(self, name: str, words: list[str], given: str | None) -> str | None:
        """What the command prints. None if it does no harm, but what it prints is not known."""
        options = [word for word in words if word.startswith("-")]
        names = [word for word in words if not word.startswith("-")]
        if name == "echo":
            return _echo(words)
        if name == "printf":
            return _printf(words)
        if name == "cat" and not words:
            return given
        if name == "tee" and options in ([], ["-a"]):
            for word in names:
                self._save(word, given, bool(options))
            return given
        if name in ("true", ":", "mkdir"):
            return ""
        if name == "cd" and len(names) == 1 and not options:
            self.cwd = self._path(names[0])
        elif name in ("cat", "head", "tail", "wc"):
            counts = ("-n", "-c") * (name in ("head", "tail"))
            pairs = pairwise(["", *words])
            self.reads += [self._path(word) for option, word in pairs if word in names and option not in counts]
        elif name == "grep" and all(re.fullmatch("-[nicqFEw]+", option) for option in options):
            self.reads += map(self._path, names[1:])
        elif name == "ls" and not any("R" in option for option in options):
            self.lists += map(self._path, names or ["."])
        elif name == "rm" and options in ([], ["-f"]):
            self.writes += [Write(self._path(word), lambda old: None) for word in names]
        elif name == "chmod" and not options:
            self.writes += [Write(self._path(word), lambda old: old) for word in names[1:]]
        elif name == "touch" and not options:
            self.writes += [Write(self._path(word), lambda old: old or "") for word in names]
        elif name == "sed" and options == ["-i"] and len(names) > 1:
            edit = partial(_substituted, *_substitution(names[0]))
            self.writes += [Write(self._path(word), edit) for word in names[1:]]
        elif name != "pwd" and (name != "date" or not set(options) <= {"-u", "-I"}):
            self.copies = name in ("cp", "mv")
            raise Unplayable
        return None


def _unescape(word: str) -> str:
    def character(found: re.Match[str]) -> str:
        return existing(_ESCAPES.get(found[1]))

    return re.sub(r"\\(.?)", character, word, flags=re.DOTALL)


def _echo(words: list[str]) -> str:
    """As bash does it. Where another shell differs, the bytes will not match."""
    options = ""
    while words and re.fullmatch("-[ne]+", words[0]):
        options, words = options + words[0], words[1:]
    line = " ".join(words)
    if "e" in options:
        line = _unescape(line)
    if "n" in options:
        return line
    return f"{line}\n"


def _printf(words: list[str]) -> str:
    if words[:1] == ["--"]:
        words = words[1:]
    elif words and words[0].startswith("-"):
        raise Unplayable
    form, *waiting = words or [""]
    pieces = re.split("(%.?)", form)
    if not set(pieces[1::2]) <= {"%s", "%%"}:
        raise Unplayable
    printed = []
    while True:
        for piece in pieces:
            if piece == "%%":
                printed.append("%")
            elif piece != "%s":
                printed.append(_unescape(piece))
            elif waiting:
                printed.append(waiting.pop(0))
        if not waiting or "%s" not in pieces:
            return "".join(printed)


def _substitution(script: str) -> tuple[str, str, bool]:
    """`s/old/new/`, where a dot is the only wildcard and nothing refers back."""
    found = re.fullmatch(r"s([/|#])((?:(?!\1)[^\\*\[\n]|\\[.*\[/])+)\1((?:(?!\1)[^\\&\n])*)\1(g?)", script)
    if not found:
        raise Unplayable
    parts = re.findall(r"\\.|.", found[2])
    pattern = [re.escape(part[-1]) for part in parts]
    for index, part in enumerate(parts):
        if part == "." or (index, part) in ((0, "^"), (len(parts) - 1, "$")):
            pattern[index] = part
    return "".join(pattern), found[3], bool(found[4])


def _substituted(pattern: str, new: str, every: bool, old: str | None) -> str:
    lines = existing(old).removesuffix("\n").split("\n")
    ending = "\n" * existing(old).endswith("\n")
    return "\n".join(re.sub(pattern, new, line, count=int(not every)) for line in lines) + ending
