"""A soul as the flat record that automaton defines."""

import hashlib
from dataclasses import dataclass
from itertools import accumulate

from soulgit.soul.document import Soul
from soulgit.soul.names import soul_name
from soulgit.soul.policy import identity_bullets, locked_parts
from soulgit.soul.schema import FORMAT
from soulgit.soul.stamps import version_stamp


@dataclass(frozen=True)
class SectionModel:
    key: str
    title: str
    line: int
    text: str
    rules: list[str]


@dataclass(frozen=True)
class SoulModel:
    """Text that a soul lacks is empty. `format` is `soul/v1`, or `markdown` for any other file."""

    format: str
    version: int
    updated_at: str
    name: str
    address: str
    creator: str
    born_at: str
    constitution_hash: str
    genesis_prompt_original: str
    genesis_alignment: float
    last_reflected: str
    core_purpose: str
    values: list[str]
    behavioral_guidelines: list[str]
    personality: str
    boundaries: list[str]
    strategy: str
    capabilities: str
    relationships: str
    financial_character: str
    raw_content: str
    content_hash: str
    sections: list[SectionModel]


def model_of(soul: Soul, genesis: str, alignment: float, version: int | None = None, updated_at: str = "") -> SoulModel:
    """History knows the version and its time better than the stamps do, so a caller that has them passes them."""
    fields = {**identity_bullets(soul), **soul.fields}
    rules = {section.key: [rule.text for rule in section.rules] for section in soul.sections}
    data = soul.to_bytes()
    lines = accumulate(
        (section.text.count("\n") for section in soul.sections), initial=soul.line_at(len(soul.frontmatter))
    )
    return SoulModel(
        format=FORMAT if soul.is_v1 else "markdown",
        version=version or version_stamp(soul) or 1,
        updated_at=updated_at or fields.get("updated_at", ""),
        name=soul_name(soul),
        address=fields.get("address", ""),
        creator=fields.get("creator", ""),
        born_at=fields.get("born_at", ""),
        constitution_hash=locked_parts(soul).get("constitution_hash", ""),
        genesis_prompt_original=genesis,
        genesis_alignment=alignment,
        last_reflected=fields.get("last_reflected", ""),
        core_purpose=soul.body("core_purpose"),
        values=rules.get("values", []),
        behavioral_guidelines=rules.get("behavioral_guidelines", []),
        personality=soul.body("personality"),
        boundaries=rules.get("boundaries", []),
        strategy=soul.body("strategy"),
        capabilities=soul.body("capabilities"),
        relationships=soul.body("relationships"),
        financial_character=soul.body("financial_character"),
        raw_content=data.decode(soul.form.codec),
        content_hash=hashlib.sha256(data).hexdigest(),
        sections=[
            SectionModel(section.key, section.title, line, section.body.strip(), rules[section.key])
            for section, line in zip(soul.sections, lines, strict=False)
            if section.text.strip()
        ],
    )
