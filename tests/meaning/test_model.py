import sys

import pytest

from soulgit.errors import SoulgitError
from soulgit.meaning import load_judge


def test_says_how_to_install_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(SoulgitError) as refusal:
        load_judge()
    assert refusal.value.code == "missing_extra"
    assert "[meaning]" in refusal.value.hint
