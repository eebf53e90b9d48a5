from dataclasses import replace

from soulgit.cli.arguments import Rev, SectionFilter, open_workspace
from soulgit.cli.terminal import options, out_exact, print_json


def run(rev: Rev = None, section: SectionFilter = None) -> None:
    """Print the approved soul, or the one at REV, byte for byte."""
    from soulgit.soul.edit import find_section
    from soulgit.soul.schema import FRONTMATTER

    ws = open_workspace()
    soul = ws.soul(rev)
    if section is None:
        key, text, data = None, soul.text, soul.to_bytes()
    else:
        found = None if section == FRONTMATTER else find_section(soul, section)
        key, text = (found.key, found.text) if found else (FRONTMATTER, soul.frontmatter)
        data = soul.form._replace(codec="utf-8", bom=b"").encode(text)
    if options.json:
        model = ws.show(rev)
        print_json(replace(model, sections=[part for part in model.sections if key in (None, part.key)]))
    else:
        out_exact(data, text)
