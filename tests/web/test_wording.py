from soulgit import Change
from soulgit.web.wording import sides


def edit(before, after, path="SOUL.md", **options):
    return sides(Change("a", "edited", before, after, path=path), **options)


def test_emphasis_and_code_are_rendered_around_the_changed_words():
    found = edit("**Never** run `rm <x>` as root.", "**Always** run `rm <x>` as root.")
    assert found.before == "<del><strong>Never</strong></del> run <code>rm &lt;x&gt;</code> as root."
    assert found.after == "<ins><strong>Always</strong></ins> run <code>rm &lt;x&gt;</code> as root."
    assert found.joined.startswith("<del><strong>Never</strong></del><ins>")


def test_markup_is_shown_as_written_where_it_is_the_change_or_the_file_is_no_markdown():
    assert edit("**Ask** first.", "Ask first.").before == "<del>**</del>Ask<del>**</del> first."
    assert edit(None, "echo `id` *a*", "skills/run.sh") == (None, "echo `id` *a*", None)
    hiding = r"[a](https://x.example) ~~b~~ \\ &amp; *c*"
    assert edit(hiding, None).before == r"[a](https://x.example) ~~b~~ \\ &amp;amp; <em>c</em>"


def test_an_edit_at_the_end_of_a_long_rule_survives_abridging():
    joined = edit("word " * 500 + "no", "word " * 500 + "yes", abridge=True).joined
    assert joined.endswith("<del>no</del><ins>yes</ins>") and len(joined) < 400
