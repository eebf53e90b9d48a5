import json
from dataclasses import asdict

import json5
import pytest
import yaml

from soulgit import SoulgitError
from soulgit.runtimes.plugins import ConfigEdit
from soulgit.workspace.setup.configs.editing import Made, prepare, take_back, write_config

ENABLE = ("plugins", "enabled"), "append", "soulgit"
SWITCH = ("plugins", "entries", "soulgit", "enabled"), "set", True
YAML = [
    "",
    "# only a comment",
    "model: x   # mine\n\n# the end\n",
    "---\nmodel: x\n...\n",
    "prompt: |\n  two\n  lines\n",
    "plugins:\nmodel: x\n",
    "plugins: ~ # none\nmodel: x\n",
    "plugins: {}\n",
    "plugins: {enabled: [a, 'b'], other: 1}\n",
    "plugins:\n    other: 1  # mine\n\n# about the model\nmodel: x\n",
    "plugins:\n  enabled:\n  other: 1\n",
    "plugins:\n  enabled: []\n",
    "plugins:\n  enabled:\n  - a  # mine\n  # - b\nmodel: é😀\n",
    "name: é😀\nplugins:\n  enabled:\n    - a",
    "plugins:\n  enabled: [\n    a,  # mine\n  ]\n",
    "base: &base {a: 1}\nplugins:\n  <<: *base\n",
]
JSON = [
    "",
    "{}",
    '{"a":1}',
    '{\n  "a": "} // ]",\n  "b": [1, 2]\n}\n',
    "// mine\n{\n\ta: 'x', // why\n\t/* off */ b: {c: 1,},\n}\n",
    "{\n  a: 1 // why\n  // the end\n}",
    "{\n  a: 1 /* a long\n  why */\n}",
    "{plugins: null}",
    '{\n    "plugins": {\n        "entries": {\n            "other": {"enabled": true}\n        }\n    }\n}\n',
    "{plugins: {entries: {soulgit: {enabled: false /* mine */}}, enabled: ['a',]}}",
]
SPELLINGS = [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n")]
CASES = [("c.yaml", text, ENABLE) for text in YAML] + [("c.json", t, edit) for t in JSON for edit in (ENABLE, SWITCH)]


def apply(file, edit):
    made, data = prepare(ConfigEdit(file, *edit))
    write_config(file, data)
    return Made(**json.loads(json.dumps(asdict(made))))


def load(file):
    return (yaml.safe_load if file.suffix == ".yaml" else json5.loads)(file.read_text(encoding="utf-8-sig"))


@pytest.mark.parametrize("spell", SPELLINGS)
@pytest.mark.parametrize(("name", "text", "edit"), CASES)
def test_an_edit_is_made_and_taken_back_to_the_byte(put, name, text, edit, spell):
    file = put(name, spell(text))
    made = apply(file, edit)
    found = load(file)
    for part in edit[0]:
        found = found[part]
    assert found is True or found[-1] == "soulgit"
    assert all(word in file.read_text() for word in ("mine", "why", "the end") if word in text)
    assert "\r\n" not in spell(text) or b"\n" not in file.read_bytes().replace(b"\r\n", b"")
    take_back(made)
    assert file.read_bytes() == spell(text).encode()


@pytest.mark.parametrize("spell", SPELLINGS)
@pytest.mark.parametrize(("name", "text", "edit"), [case for case in CASES if "\n" in case[1]])
def test_after_an_edit_by_the_user_only_ours_is_taken_out(put, name, text, edit, spell):
    file = put(name, spell(text))
    made = apply(file, edit)
    comment = "# since\n" if name == "c.yaml" else "// since\n"
    file.write_bytes(spell(comment).encode() + file.read_bytes().removeprefix("\ufeff".encode()))
    take_back(made)
    assert file.read_bytes() == spell(comment + text).encode()


@pytest.mark.parametrize(("name", "dump"), [("c.yaml", yaml.safe_dump), ("c.json", lambda x: json.dumps(x, indent=1))])
@pytest.mark.parametrize("before", [{"a": 1}, {"plugins": {"enabled": []}}, {"plugins": None}])
@pytest.mark.parametrize("added", [[], ["other"]])
def test_after_the_runtime_has_rewritten_the_file(put, name, dump, before, added):
    file = put(name, dump(before))
    made = apply(file, ENABLE)
    settings = load(file)
    settings["plugins"]["enabled"] += added
    file.write_text(dump({**settings, "z": 2}))
    take_back(made)
    after = load(file)
    assert after.pop("z") == 2
    if added:
        assert after["plugins"] == {"enabled": added}
    else:
        assert {"plugins": None} | after == {"plugins": None} | before


def test_an_item_that_was_taken_out_comes_back(put):
    text = "plugins:\n  disabled:\n    - soulgit\nmodel: x\n"
    file = put("c.yaml", text)
    made = apply(file, (("plugins", "disabled"), "remove", "soulgit"))
    assert load(file)["plugins"] == {"disabled": []}
    take_back(made)
    assert file.read_text() == text


@pytest.mark.parametrize(
    "text", ["a: [KEY", "- KEY", "plugins: KEY", "plugins: {enabled: KEY}", "a: &x [KEY]\nplugins: {enabled: *x}"]
)
def test_what_cannot_be_edited_safely_is_refused_without_quoting_it(put, text):
    with pytest.raises(SoulgitError, match="left as it is") as refusal:
        prepare(ConfigEdit(put("c.yaml", text), *ENABLE))
    assert "KEY" not in refusal.value.message and 'add "soulgit" to plugins.enabled' in refusal.value.hint


def test_a_list_that_yaml_shares_is_not_changed_in_both_places(put):
    with pytest.raises(SoulgitError, match="something else"):
        prepare(ConfigEdit(put("c.yaml", "plugins: {enabled: &x [a]}\nb: *x\n"), *ENABLE))


def test_a_symlink_and_its_mode_stay_and_a_new_file_goes_again(put, home):
    real = put("dotfiles/c.yaml", "a: 1\n")
    real.chmod(0o640), (home / "c.yaml").symlink_to(real)
    apply(home / "c.yaml", ENABLE)
    assert "soulgit" in real.read_text() and real.stat().st_mode & 0o777 == 0o640
    take_back(apply(home / "new.json", SWITCH))
    assert not (home / "new.json").exists()
