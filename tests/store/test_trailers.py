from hypothesis import given
from hypothesis import strategies as st

from soulgit.store.trailers import Trailers, one_line, parse_trailers


@given(st.text(), st.text())
def test_any_reason_and_subject_stay_text(subject, reason):
    parsed = parse_trailers(Trailers("agent", reason, ("main",), ("a", "b")).message(f"x {subject}"))
    assert parsed == Trailers("agent", one_line(reason), ("main",), ("a", "b"))


def test_awkward_messages():
    ours = "Soul-Source: agent\nSoul-Reason: long\n  and folded\n"
    assert parse_trailers(f"x\n\n---\n\n{ours}\nCo-authored-by: Bo\n")[:2] == ("agent", "long and folded")
    assert parse_trailers(f"x\n\n{ours}Soul-Source: human\n").source == "external"
    assert parse_trailers(f"x\n\n{ours}\nThen more prose.\n") == parse_trailers(ours) == Trailers()
