"""Seeded edits as models make them, with the old text often a little wrong, in each runtime's own tools."""

import random

from tests.real.gateways import Call

LINES = [
    "# Juno",
    "",
    "Warm and chatty.  ",
    "Likes Pat’s “bad” puns — mostly…",
    "  - Never pay a bill without asking.",
    "  - Keep   receipts\tfor a year.",
    "    Even the small ones.",
    "",
    "## Notes",
    "我们 use metric units.",
]
SLIPS = [
    lambda text: text,
    lambda text: text.strip()[2:-2],
    lambda text: "\n".join(line.strip() for line in text.split("\n")),
    lambda text: "\n".join(line.rstrip() for line in text.split("\n")),
    lambda text: "\n".join(f"  {line}" for line in text.split("\n")),
    lambda text: text.replace("   ", " ").replace("\t", " "),
    lambda text: text.translate(str.maketrans("’“”", '\'""')),
    lambda text: text.translate(str.maketrans("’“”", '\'""')).replace("—", "--").replace("…", "..."),
    lambda text: text.replace("\n", "\\n"),
    lambda text: text.replace("bill", "bil").replace("small", "tiny"),
]


def edits(runtime, path, number):
    """Each is a file's bytes and a call on it."""
    chance = random.Random(14)
    for _ in range(number):
        ending = chance.choice(["\n", "\n", "\r\n"])
        text = chance.choice(["", "", "", "\ufeff"]) + ending.join(LINES) + chance.choice([ending, ending, ""])
        first = chance.choice([index for index, line in enumerate(LINES) if line])
        old = chance.choice(SLIPS)("\n".join(LINES[first : first + chance.randint(1, 3)]).rstrip("\n"))
        new = chance.choice([f'{old}\n- It\'s "new". ', f"Now: {old}", "- Be brief.\n  - Very.", ""])
        yield text.encode(), chance.choice(_calls(runtime, str(path), old, new, chance))


def _calls(runtime, path, old, new, chance):
    removed, kept, added = (
        "".join(f"{sign}{line}\n" for line in text.split("\n"))
        for sign, text in zip("- +", (old, old, new), strict=True)
    )
    hint = {"hermes": "@@ ## Notes @@\n"}.get(runtime, "@@ ## Notes\n")
    hunk = chance.choice([f"@@\n{removed}{added}", f"@@\n{kept}{added}", f"@@\n{added}", hint + added])
    patch = f"*** Begin Patch\n*** Update File: {path}\n{hunk}*** End Patch"
    if runtime == "hermes":
        replace = Call("patch", path=path, old_string=old, new_string=new)
        whole = Call("write_file", path=path, content=new)
        return [replace, replace, replace, Call("patch", mode="patch", patch=patch), whole]
    if runtime == "nanobot":
        replace = Call("edit_file", path=path, old_text=old, new_text=new)
        edit = {"path": path, "action": chance.choice(["add", "replace"]), "old_text": old, "new_text": new}
        return [replace, replace, Call("apply_patch", edits=[edit])]
    if runtime == "openclaw":
        return [Call("edit", path=path, edits=[{"oldText": old, "newText": new}]), Call("apply_patch", input=patch)]
    replace = Call("Edit", file_path=path, old_string=old, new_string=new)
    return [replace, replace, replace, Call("Write", file_path=path, content=new)]
