from dataclasses import replace

from soulgit.cli.arguments import FilePath, Rev, SectionFilter, open_workspace
from soulgit.cli.terminal import options, out_exact, print_json


def run(rev: Rev = None, section: SectionFilter = None, path: FilePath = None) -> None:
    """Print the approved soul, or the one at REV, byte for byte."""
    from soulgit.soul.edit import find_section
    from soulgit.soul.schema import FRONTMATTER

    ws = open_workspace()
    if path and section is None and not options.json:
        data = ws.read(rev, path=path)
        out_exact(data, data.decode(errors="replace"))
        return
    soul = ws.soul(rev, path=path)
    if section is None:
        key, text, data = None, soul.text, soul.to_bytes()
    else:
        found = None if section == FRONTMATTER else find_section(soul, section)
        key, text = (found.key, found.text) if found else (FRONTMATTER, soul.frontmatter)
        data = soul.form._replace(codec="utf-8", bom=b"").encode(text)
    if options.json:
        model = ws.show(rev, path=path)
        print_json(replace(model, sections=[part for part in model.sections if key in (None, part.key)]))
    else:
        out_exact(data, text)
