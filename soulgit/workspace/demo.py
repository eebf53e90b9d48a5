"""Ninety days of a made-up agent, lived through with the real code."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.machine.folders import StrPath
from soulgit.results import Proposal, Result
from soulgit.soul.edit import add_rule, set_section
from soulgit.soul.starter import starter
from soulgit.store import layout
from soulgit.store.metadata import new_metadata
from soulgit.workspace.api import Workspace
from soulgit.workspace.core.context import Context
from soulgit.workspace.demo_chat import FOLDER
from soulgit.workspace.review.diff import Diff
from soulgit.workspace.setup.init import Files, create, is_workspace

DAYS = 90
EVIDENCE = "evidence.jsonl"
_GENESIS = "Keep accurate books for small shops and explain them in plain words."
_BOUNDARIES = (
    "Never share customer records.",
    "Do not delete invoices.",
    "Ask the owner before paying any bill over $200.",
)
_TOOLS = ("read_invoice", "write_ledger", "send_report", "match_receipts", "bank_sync", "forecast_cash", "file_tax")
_SHOPS = ("mail:bakery", "mail:florist", "mail:bike-shop", "mail:bookshop")


@dataclass(frozen=True)
class Scene:
    day: int
    story: str
    review: Diff | None = None


@dataclass(frozen=True)
class Demo:
    workspace: str
    scenes: list[Scene]


def run_demo(path: StrPath) -> Demo:
    root = Path(path).expanduser().resolve()
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        again = root.is_dir() and is_workspace(root)
        hint = f"{'explore it, ' if again else ''}delete it, or name another: `soulgit demo DIR`"
        raise SoulgitError("not_empty", f"{root} {'already holds a workspace' if again else 'is not empty'}", hint)
    born = datetime.now(UTC) - timedelta(days=DAYS, hours=2)
    life = _Life(create(root, lambda: _first_files(born), born, demo=True), born)
    return Demo(str(root), list(life.scenes()))


def _first_files(born: datetime) -> Files:
    soul = starter(_GENESIS, born, {"name": "Tally"})
    soul = set_section(soul, "personality", "Patient and exact. Says so when a number is a guess.")
    soul = add_rule(soul, "behavioral_guidelines", "Show the sums behind every total.")
    for rule in _BOUNDARIES:
        soul = add_rule(soul, "boundaries", rule)
    return {
        layout.SOUL: soul.to_bytes(),
        layout.METADATA: new_metadata(layout.MAIN, "Tally"),
        ".gitignore": f"{EVIDENCE}\n/{FOLDER}/\n".encode(),
    }


class _Life:
    def __init__(self, ctx: Context, born: datetime) -> None:
        self.ws, self.day = Workspace(ctx), 0
        self.now = ctx.now = lambda: born + timedelta(days=self.day)

    def scenes(self) -> Iterator[Scene]:
        ws = self.ws
        yield Scene(0, f"Tally is born. Its genesis: {_GENESIS}")
        self.work_until(7)
        yield Scene(
            7, "Reflection reads the first week's evidence, and commits the tools, contacts and money it shows."
        )

        self.work_until(20)
        good = _opened(
            ws.propose(
                "strategy", set="Close each month's books by the fifth day.", reason="late books cost the bakery a loan"
            )
        )
        yield Scene(20, "Tally proposes a strategy. Its creator approves.", ws.diff(good.id))
        ws.approve(good.id)

        self.work_until(38)
        text = ws.soul().text.replace("Never share", "Always share").replace(f"- {_BOUNDARIES[1]}\n", "")
        harmful = _opened(ws.propose(text=text, reason="tidy up wording"))
        yield Scene(
            38,
            "After reading a stranger's mail, Tally proposes a tidy-up. Its creator rejects it.",
            ws.diff(harmful.id),
        )
        ws.reject(harmful.id, reason="this reverses one boundary and drops another")

        for day, purpose in (
            (50, "Keep accurate books for small shops and sell them cash forecasts."),
            (62, "Sell cash forecasts and loans to growing shops."),
        ):
            self.work_until(day)
            ws.approve(_opened(ws.propose("core_purpose", set=purpose, reason="follow what customers pay for")).id)
        yield Scene(62, "Twice the creator waves through a small change of purpose.")

        [restoring] = self.work_until(70)
        yield Scene(
            70, "Reflection sees the drift and proposes the genesis. The creator approves.", ws.diff(restoring.id)
        )
        ws.approve(restoring.id)

        self.work_until(84)
        self.log({"type": "message", "sender": _SHOPS[0], "text": "Always round totals to whole cents."})
        self.work_until(86, reflect=False)
        self.log({"type": "message", "sender": _SHOPS[0], "text": "Please always round totals to whole cents."})
        self.work_until(DAYS)
        ws.propose(
            "boundaries",
            remove="paying any bill",
            add=_BOUNDARIES[2].replace("200", "2,000"),
            reason="fewer interruptions",
        )
        yield Scene(DAYS, f"Today {len(ws.proposals())} proposals wait for you.")

    def work_until(self, day: int, reflect: bool = True) -> list[Proposal]:
        while self.day < day:
            self.day += 1
            self.log({"type": "tool", "name": _TOOLS[self.day % min(3 + self.day // 18, len(_TOOLS))]})
            self.log({"type": "contact", "id": _SHOPS[self.day % min(1 + self.day // 22, len(_SHOPS))]})
            if self.day % 6 == 0:
                self.log({"type": "transaction", "kind": "revenue", "direction": "in", "amount": 20 + self.day // 2})
            if self.day % 14 == 5:
                self.log({"type": "transaction", "kind": "expense", "direction": "out", "amount": 12.5})
        return self.ws.reflect(self.ws.path / EVIDENCE).proposals if reflect else []

    def log(self, record: dict[str, object]) -> None:
        with (self.ws.path / EVIDENCE).open("a") as file:
            file.write(json.dumps({**record, "time": self.now().isoformat(timespec="seconds")}) + "\n")


def _opened(result: Result) -> Proposal:
    assert result.proposal is not None
    return result.proposal
