import pytest

from soulgit import SoulgitError
from soulgit.store.config import parse_config

CLEAN = 'format = 1\nbranch = "trunk"\n\n[limits]\ncore_purpose = 99\n'


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("branch", "Branch").replace("limits", "LIMITS").replace("core_purpose", "core-purpose").encode(),
    ],
)
def test_other_ways_to_save_it_read_the_same(data):
    assert parse_config(data) == parse_config(CLEAN.encode())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("= 1", "=\u00a01"), "line 1.*no-break space"),
        (CLEAN.replace('"trunk"', "“trunk”"), "line 2.*quotation mark"),
        (CLEAN + "Mission = 5\n", "`core_purpose` twice"),
        (CLEAN + "values = " + "9" * 5000, "not valid TOML"),
    ],
)
def test_a_refusal_names_the_cause(text, cause):
    with pytest.raises(SoulgitError, match=cause):
        parse_config(text.encode())
