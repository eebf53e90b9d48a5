"""Where each value stands in a YAML or JSON5 text that is known to parse."""

import json
import re
from collections import deque
from dataclasses import dataclass, field
from typing import Literal

import yaml

BETWEEN = r"(?:\s|//[^\n]*|/\*.*?\*/|#[^\n]*)*"
"""Space and comments, in either language."""
_TOKEN = re.compile(rf"""{BETWEEN}("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[{{}}\[\]:,]|[^\s{{}}\[\]:,/]+)""", re.S)


@dataclass
class Node:
    kind: Literal["table", "list", "value", "alias"]
    start: int
    end: int
    is_bracketed: bool = True
    """False for YAML's indented tables and lists."""
    entries: list["Entry"] = field(default_factory=list)


@dataclass
class Entry:
    key: str | None
    start: int
    """Of the key; in a list, of the item."""
    key_end: int
    node: Node


def json_spans(text: str) -> Node | None:
    tokens: deque[re.Match[str]] = deque()
    while token := _TOKEN.match(text, tokens[-1].end() if tokens else 0):
        tokens.append(token)
    return _json_node(tokens) if tokens else None


def _json_node(tokens: deque[re.Match[str]]) -> Node:
    first = tokens.popleft()
    node = Node("value", first.start(1), first.end())
    if first[1] not in ("{", "["):
        return node
    node.kind = "table" if first[1] == "{" else "list"
    while tokens[0][1] not in ("}", "]"):
        head, key = tokens[0], None
        if node.kind == "table":
            key = tokens.popleft()[1].strip("\"'")
            tokens.popleft()
        node.entries.append(Entry(key, head.start(1), head.end(), _json_node(tokens)))
        if tokens[0][1] == ",":
            tokens.popleft()
    node.end = tokens.popleft().end()
    return node


def json_value(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        import json5  # hundreds of times slower

        return json5.loads(text)


def yaml_spans(text: str) -> Node | None:
    kinds = (yaml.NodeEvent, yaml.CollectionEndEvent)
    events: deque[yaml.Event] = deque(event for event in yaml.parse(text) if isinstance(event, kinds))
    return _yaml_node(events) if events else None


def _yaml_node(events: deque[yaml.Event]) -> Node:
    first = events.popleft()
    node = Node("alias" if isinstance(first, yaml.AliasEvent) else "value", *_marks(first))
    if not isinstance(first, yaml.CollectionStartEvent):
        return node
    node.kind = "table" if isinstance(first, yaml.MappingStartEvent) else "list"
    node.is_bracketed = bool(first.flow_style)
    while not isinstance(events[0], yaml.CollectionEndEvent):
        head, key = events[0], None
        if node.kind == "table":
            key = getattr(head, "value", None)
            _yaml_node(events)
        node.entries.append(Entry(key, *_marks(head), _yaml_node(events)))
    node.end = _marks(events.popleft())[1]
    if not node.is_bracketed:
        node.end = node.entries[-1].node.end  # its own mark lies past the comments that follow
    return node


def _marks(event: yaml.Event) -> tuple[int, int]:
    assert event.start_mark and event.end_mark
    return event.start_mark.index, event.end_mark.index
