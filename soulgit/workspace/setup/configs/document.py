"""A config as text, and the few characters to add or take out for one change of its settings."""

import json
import re
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import yaml

from soulgit.workspace.setup.configs.spans import BETWEEN, Entry, Node, json_spans, json_value, yaml_spans

Key = Sequence[str]


class Splice(NamedTuple):
    at: int
    old: str
    new: str


def spliced(text: str, splices: Sequence[Splice]) -> str:
    """Each applies to the text that the one before has left."""
    for at, old, new in splices:
        text = text[:at] + new + text[at + len(old) :]
    return text


class Document:
    """It raises ValueError for a text or a shape that it cannot handle, and never quotes the text."""

    def __init__(self, text: str, is_yaml: bool) -> None:
        self.text, self._is_yaml = text, is_yaml
        self._newline = "\r\n" if "\r\n" in text else "\n"
        try:
            value = yaml.safe_load(text) if is_yaml else json_value(text.strip() or "{}")
            self._root = yaml_spans(text) if is_yaml else json_spans(text)
        except (ValueError, yaml.YAMLError, RecursionError):
            raise ValueError(f"it is not valid {'YAML' if is_yaml else 'JSON'}") from None
        if not isinstance(value, dict | None):
            raise ValueError("it holds no table of settings")
        self.settings: dict[str, Any] = value or {}

    def put(self, key: Key, value: object) -> list[Splice]:
        """Make the last part of `key`, or replace the single value that it has."""
        if self._root is None:
            text = self._block({key[0]: value}) if self._is_yaml else json.dumps({key[0]: value}, indent=2)
            gap = "" if self.text.endswith("\n") or not self.text else "\n"
            return [self._insertion(len(self.text), f"{gap}{text}\n")]
        parent = self._node(key[:-1])
        entry = _entry(parent, key[-1])
        if entry is None:
            return self._add(parent, key[-1], value)
        start, end = entry.node.start, entry.node.end
        if start == end:
            return [self._insertion(start, f" {self._inline(value)}")]
        return [Splice(start, self.text[start:end], self._inline(value))]

    def append(self, key: Key, item: object) -> list[Splice]:
        return self._add(self._node(key), None, item)

    def delete(self, key: Key, index: int | None = None) -> list[Splice]:
        """The entry at `key`, or one item of the list there."""
        if index is None:
            owner, node = key[:-1], self._node(key[:-1])
            index = [entry.key for entry in node.entries].index(key[-1])
        else:
            owner, node = key, self._node(key)
        if node.is_bracketed:
            return self._delete_bracketed(node, index)
        entry = node.entries[index]
        start = entry.start if node.kind == "table" else self.text.rindex("-", 0, entry.start)
        splices = [self._removal(start, entry.node.end)]
        named = _entry(self._node(owner[:-1]), owner[-1]) if owner else None
        if named and len(node.entries) == 1:  # with nothing under it, it would be null
            colon = self.text.index(":", named.key_end)
            splices.append(self._insertion(colon + 1, " []" if node.kind == "list" else " {}"))
        return splices

    def _node(self, key: Key) -> Node:
        node = self._root
        for name in key:
            entry = _entry(node, name) if node else None
            node = entry.node if entry else None
        if node is None or node.kind not in ("table", "list"):
            raise ValueError(f"`{'.'.join(key)}` is not written out in it")
        return node

    def _add(self, node: Node, name: str | None, value: object) -> list[Splice]:
        if not node.is_bracketed:
            first = node.entries[0].start
            start = first if node.kind == "table" else self.text.rindex("-", 0, first)
            block = self._block([value] if name is None else {name: value})
            return [self._after_line(node.end, textwrap.indent(block, " " * self._column(start)))]
        label = ""
        if name is not None:
            label = f"{name if self._is_yaml else json.dumps(name)}: "
        if not node.entries:
            return [self._insertion(node.end - 1, label + self._inline(value))]
        last = node.entries[-1]
        comma = self._comma_after(last)
        end = last.node.end if comma is None else comma + 1
        indent = self.text[last.start - self._column(last.start) : last.start]
        rest = self.text[end : node.end].partition("\n")
        if indent.strip() or not rest[1] or rest[0].rfind("/*") > rest[0].rfind("*/"):
            return [self._insertion(last.node.end, f", {label}{self._inline(value)}")]
        lines = self._inline(value) if self._is_yaml else json.dumps(value, indent=self._step(), ensure_ascii=False)
        line = textwrap.indent(label + lines, indent)
        if comma is not None:
            return [self._after_line(end, f"{line},")]
        return [self._after_line(end, line), self._insertion(end, ",")]

    def _delete_bracketed(self, node: Node, index: int) -> list[Splice]:
        entry = node.entries[index]
        own, before = self._comma_after(entry), self._comma_after(node.entries[index - 1]) if index else None
        if before is not None and not self.text[before + 1 : entry.start].strip(" "):
            return [self._removal(before, entry.node.end)]
        if own == entry.node.end:
            return [self._removal(entry.start, own + 1)]
        if own is not None:
            return [Splice(own, ",", ""), self._removal(entry.start, entry.node.end)]
        removal = self._removal(entry.start, entry.node.end)
        return [removal] if before is None else [removal, Splice(before, ",", "")]

    def _comma_after(self, entry: Entry) -> int | None:
        found = re.compile(f"(?>{BETWEEN}),", re.S).match(self.text, entry.node.end)
        return found.end() - 1 if found else None

    def _removal(self, start: int, end: int) -> Splice:
        """With its lines, where it has them to itself."""
        line_start, line_end = start - self._column(start), self._line_end(end)
        if not (self.text[line_start:start] + self.text[end:line_end]).strip():
            start, end = line_start, line_end + len(self._newline)
            if line_end == len(self.text):
                start, end = max(line_start - len(self._newline), 0), line_end
        return Splice(start, self.text[start:end], "")

    def _after_line(self, position: int, lines: str) -> Splice:
        if self._column(position) == 0:  # YAML's `|` takes in its last line's end
            return self._insertion(position, f"{lines}\n")
        return self._insertion(self._line_end(position), f"\n{lines}")

    def _insertion(self, position: int, text: str) -> Splice:
        return Splice(position, "", text.replace("\n", self._newline))

    def _column(self, position: int) -> int:
        return position - self.text.rfind("\n", 0, position) - 1

    def _line_end(self, position: int) -> int:
        found = re.compile(r"\r?\n").search(self.text, position)
        return found.start() if found else len(self.text)

    def _step(self) -> str:
        found = re.search(r"(?m)^[ \t]+(?=[\"'\w])", self.text)
        return found[0] if found else "  "

    def _inline(self, value: object) -> str:
        if self._is_yaml:
            return yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=10**6).strip()[1:-1]
        return json.dumps(value, ensure_ascii=False)

    def _block(self, value: object) -> str:
        return yaml.safe_dump(value, sort_keys=False, width=10**6).rstrip("\n")


def _entry(node: Node, name: str) -> Entry | None:
    """Of two with one name, the later counts."""
    return next((entry for entry in reversed(node.entries) if entry.key == name), None)
