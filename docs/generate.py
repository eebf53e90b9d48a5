"""`make docs`: write the two reference pages from the code. A test fails when they are stale."""

import dataclasses
import inspect
import pkgutil
import re
import sys
from importlib import import_module
from pathlib import Path

import typer

import soulgit
from soulgit.cli.app import PANELS, build

EVERYWHERE = ("at_workspace", "as_personality", "as_json")
# Where a result that is named only in quotes may be defined. The front ends reuse some of the names.
LIBRARY = ("soulgit.workspace.", "soulgit.machine.", "soulgit.results", "soulgit.store.hooks", "soulgit.prompt.layers")
NOTICE = "<!-- Written by `make docs`. Edit the code, not this page. -->"


def commands(group=None, prefix=""):
    """Each command's full name, with the command."""
    group = group or typer.main.get_command(build())
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def parameters(command):
    """Each parameter as it is typed, with its help."""
    for parameter in command.params:
        if parameter.name in EVERYWHERE:
            continue
        if parameter.param_type_name == "argument":
            value = (parameter.metavar or parameter.name.upper()) + "..." * (parameter.nargs != 1)
            yield [], value if parameter.required else f"[{value}]", parameter
        else:
            value = "|".join(map(str, parameter.type_descriptor.choices or ())) or parameter.metavar or "VALUE"
            yield [*parameter.opts, *parameter.secondary_opts], "" if parameter.is_flag else value, parameter


def commands_page():
    lines = [
        NOTICE,
        "# Commands",
        "",
        "`-C PATH` (the workspace), `-p ID` (the personality) and [`--json`](json.md) work on every command, before or",
        "after its name. `soulgit --install-completion` sets up your shell. `REV` is `v3`, a proposal's id or the",
        "start of one, or any git revision.",
        "",
        "Data goes to stdout and messages to stderr. Colour, the pager and progress appear only on a terminal, and",
        "`NO_COLOR` is honoured. The exit status is 0 for done, 1 for refused, invalid or conflicting, 2 for wrong",
        "usage and 3 for a bug; `SOULGIT_DEBUG=1` shows a bug's traceback.",
    ]
    found = dict(commands())
    for panel, names in PANELS.items():
        lines += ["", f"## {panel}"]
        for name in (full for top in names for full in found if full.split()[0] == top):
            listed = list(parameters(found[name]))
            usage = " ".join([name, *(value for flags, value, _ in listed if not flags)])
            lines += ["", f"### `soulgit {usage}`", "", inspect.cleandoc(found[name].help or "")]
            if listed:
                lines += ["", "| | |", "|---|---|"]
            for flags, value, parameter in listed:
                shown = f"{', '.join(flags)} {value}".strip()
                default = parameter.default if flags and parameter.default not in (None, False, "") else None
                extra = " Required." if flags and parameter.required else f" Default: `{default}`." if default else ""
                lines.append(f"| `{shown.replace('|', chr(92) + '|')}` | {parameter.help or ''}{extra} |")
    return "\n".join(lines) + "\n"


def members():
    """The public functions, and the public members of `Workspace`."""
    for name in soulgit.__all__:
        if inspect.isfunction(value := getattr(soulgit, name)):
            yield name, value
    for name in dir(soulgit.Workspace):
        if not name.startswith("_"):
            value = getattr(soulgit.Workspace, name)
            yield f"Workspace.{name}", value.fget if isinstance(value, property) else value


def plain(annotation):
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    text = re.sub(r"\b(?:[a-z_]+\.)+(?=[A-Za-z])", "", text).replace("str | PathLike[str]", "StrPath")
    return re.sub(r"Optional\[(.*)\]", r"\1 | None", text)


def results():
    """The dataclasses that those members return, and all that they hold."""
    for module in pkgutil.walk_packages(soulgit.__path__, "soulgit."):
        if module.name.startswith(LIBRARY):
            import_module(module.name)

    def named(annotation, module):
        for word in re.findall(r"[A-Z]\w+", re.sub(r"Literal\[.*?\]", "", plain(annotation))):
            homes = [module, *(name for name in sorted(sys.modules) if name.startswith(LIBRARY))]
            value = next((vars(sys.modules[home])[word] for home in homes if word in vars(sys.modules[home])), None)
            if dataclasses.is_dataclass(value) and value is not soulgit.Soul:
                yield value

    queue = [kind for _, f in members() for kind in named(inspect.signature(f).return_annotation, f.__module__)]
    found = {}
    while queue:
        if (kind := queue.pop()).__name__ not in found:
            found[kind.__name__] = kind
            queue += [inner for field in dataclasses.fields(kind) for inner in named(field.type, kind.__module__)]
            queue += [heir for heir in kind.__subclasses__() if heir.__module__.startswith(LIBRARY)]
    return dict(sorted(found.items()))


def arguments(function):
    return [parameter for name, parameter in inspect.signature(function).parameters.items() if name != "self"]


def reference_page():
    lines = [NOTICE, "# Python reference", "", "[The Python API](python-api.md) is the introduction.", ""]
    lines += ["## Functions and methods", ""]
    for name, function in members():
        bare = [parameter.replace(annotation=inspect.Parameter.empty) for parameter in arguments(function)]
        is_property = isinstance(inspect.getattr_static(soulgit.Workspace, name.rpartition(".")[2], None), property)
        call = name if is_property else f"{name}{inspect.Signature(bare)}"
        returns = plain(inspect.signature(function).return_annotation)
        lines.append(f"- `{call} -> {returns}`")
        if text := " ".join((inspect.getdoc(function) or "").split()):
            lines[-1] += f"\\\n  {text}"
    lines += [
        "",
        "## Results",
        "",
        "Each is a frozen dataclass, and its fields are the keys of its [JSON](json.md).",
        "",
    ]
    lines += ["| Result | Fields |", "|---|---|"]
    for name, kind in results().items():
        fields = (f"`{field.name}: {plain(field.type)}`".replace("|", "\\|") for field in dataclasses.fields(kind))
        lines.append(f"| {name} | {', '.join(fields)} |")
    return "\n".join(lines) + "\n"


PAGES = {"commands.md": commands_page, "python-reference.md": reference_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        Path(__file__).with_name(name).write_text(page())
