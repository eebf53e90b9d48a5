"""Unusual repositories either work, or are named before anything is written."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pygit2
import pytest

from soulgit import SoulgitError, Workspace
from tests.stress.crashes import DONE, Site, fork, wait

SOUL = "# Ada\n\n## Values\n- Be kind\n"
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")


def snapshot(root):
    """Everything but this machine's own notes."""
    files = (file for file in root.rglob("*") if file.is_file() and "/.git/soulgit/" not in str(file))
    return {file: file.read_bytes() for file in files}


def update(root):
    return Workspace.open(root).update("values", add="Be brief", reason="test")


@pytest.fixture
def repository(home, git):
    def make(*commands, init=()):
        root = home / "repository"
        (root / "docs").mkdir(parents=True)
        (root / "SOUL.md").write_text(SOUL)
        (root / "docs/note.txt").write_text("note\n")
        for command in (f"init {' '.join(init)}", "add -A", "commit -m first", *commands):
            git(*command.split(), cwd=root)
        return root

    return make


def works(root, git):
    Workspace.init(root)
    ws = Workspace.open(root)
    proposal = ws.propose("values", add="Ask first", reason="test").proposal
    assert update(root).result == ws.approve(proposal.id).result == "committed"
    assert [rule.text for _, rule in ws.soul().rules()][-2:] == ["Be brief", "Ask first"]
    assert [proposal.state for proposal in ws.proposals(all=True)] == ["approved"]
    assert git("status", "--porcelain", cwd=root) == ""
    git("fsck", "--strict", cwd=root)
    return ws


def is_named(root, cause, command=Workspace.init):
    before = snapshot(root)
    with pytest.raises(SoulgitError, match=cause):
        command(root)
    assert snapshot(root) == before


@pytest.mark.parametrize(
    "command",
    ["update-index --index-version 4", "config feature.manyFiles true", "sparse-checkout set other", "gc --quiet"],
)
def test_settings_that_make_no_difference(repository, git, command):
    works(repository(command), git)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("update-index --split-index", "split"),
        ("sparse-checkout set --sparse-index other", "sparse"),
        ("switch --detach", "detached"),
    ],
)
def test_what_cannot_be_written_is_named_and_can_still_be_read(repository, git, command, cause):
    root = repository()
    Workspace.init(root)
    git(*command.split(), cwd=root)
    is_named(root, cause, update)
    assert Workspace.open(root).soul().text == SOUL


def test_init_names_a_split_index(repository):
    is_named(repository("update-index --split-index"), "split")


def test_sha256_is_named(repository):
    is_named(repository(init=["--object-format=sha256"]), "SHA-256")


def test_reftable_is_named(repository):
    # Older gits cannot make one, and the setting is what marks it.
    is_named(repository("config core.repositoryformatversion 1", "config extensions.refstorage reftable"), "reftable")


def test_a_bare_repository_is_named(home, git):
    git("init", "--bare", "bare")
    is_named(home / "bare", "bare")


@pytest.mark.parametrize("attribute", ["filter=git-crypt", "working-tree-encoding=UTF-16", "ident"])
def test_a_filtered_soul_is_never_committed_unfiltered(repository, attribute):
    root = repository()
    (root / ".gitattributes").write_text(f"*.md {attribute}\n")
    is_named(root, attribute.partition("=")[0])


@pytest.mark.parametrize("by_attribute", [False, True])
def test_line_ends_that_git_converts_are_no_edit(repository, git, by_attribute):
    root = repository(f"config core.autocrlf {not by_attribute}")
    (root / ".git/info/attributes").write_text("* text eol=crlf\n" if by_attribute else "")
    (root / "SOUL.md").unlink()
    git("restore", "SOUL.md", cwd=root)
    assert b"\r\n" in (root / "SOUL.md").read_bytes()
    assert b"\r" not in works(root, git).soul().to_bytes()


def test_an_executable_soul_stays_executable(repository, git):
    root = repository("update-index --chmod=+x SOUL.md", "commit -m mode", "restore SOUL.md")
    works(root, git)
    assert git("ls-tree", "HEAD", "SOUL.md", cwd=root).startswith("100755")


def test_an_ignored_soul_is_tracked_all_the_same(repository, git):
    root = repository("rm --cached SOUL.md", "commit -m untrack")
    (root / ".git/info/exclude").write_text("*.md\n")
    works(root, git)


def test_a_linked_work_tree(repository, home, git):
    git("worktree", "add", "-b", "souls", home / "second", cwd=repository())
    works(home / "second", git)


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_clones_that_lack_part_of_history(ws, home, git, option):
    for number in range(2):
        ws.update("strategy", set=f"Step {number}.", reason="test")
    git("config", "uploadpack.allowFilter", "true")
    git("clone", option, ws.path.as_uri(), home / "clone")
    if "depth" in option:
        assert update(home / "clone").version.version == 4
        return
    is_named(home / "clone", "missing", update)
    git("fetch", "--refetch", "--no-filter", cwd=home / "clone")
    assert update(home / "clone").version.version == 4


def test_a_write_survives_gits_removal_of_empty_folders(ws):
    packer = subprocess.Popen(["sh", "-c", "while git prune-packed --quiet; do :; done"], cwd=ws.path)
    try:
        for number in range(30):
            ws.update("strategy", set=f"Step {number}.", reason="test")
    finally:
        packer.kill()
        packer.wait()
    assert ws.log(1)[0].version == 31


def test_a_branch_called_proposal_is_named(ws, git):
    git("branch", "proposal")
    git("pack-refs", "--all")
    with pytest.raises(SoulgitError, match="no room"):
        ws.propose("values", add="Be brief", reason="test")


def test_ssl_variables_that_name_nothing(ws, program):
    environment = os.environ | {"SSL_CERT_FILE": "/missing", "SSL_CERT_DIR": "/missing"}
    done = subprocess.run([*program, "log"], env=environment, capture_output=True, text=True)
    assert done.returncode == 0 or (done.returncode == 1 and "SSL_CERT_FILE" in done.stderr), done.stderr
    assert "Traceback" not in done.stderr


@pytest.fixture
def site():
    """A linked workspace where other users can reach it. Using it once loads the modules that they could not."""
    folder = Path(tempfile.mkdtemp()).resolve()
    folder.chmod(0o755)
    site = Site(folder, linked=True)
    site.check_usable()
    site.open().status()
    (folder / ".gitconfig").write_text(f"[safe]\ndirectory = {site.root}\n")
    yield site
    subprocess.run(["chmod", "-R", "u+rwX", folder], check=True)
    shutil.rmtree(folder)


def as_user(site, user, work, trusting=True):
    """Root ignores permissions, so it becomes `user`. Anyone else stays who they are."""

    def child():
        if trusting:
            pygit2.settings.search_path[pygit2.enums.ConfigLevel.GLOBAL] = str(site.folder)
        os.environ["HOME"] = str(site.folder)
        os.umask(0o022)
        if os.geteuid() == 0:
            os.setgroups([])
            os.setgid(4000)
            os.setuid(user)
        work()

    assert wait(fork(child)) == DONE


def hand_over(site):
    if os.geteuid() == 0:
        subprocess.run(["chown", "-R", "4001:4000", site.folder], check=True)


@pytest.mark.parametrize("folder", ["agent", "workspace", "workspace/.git", "workspace/.git/refs/heads"])
def test_an_unwritable_folder_is_named_and_nothing_changes(site, folder):
    hand_over(site)
    (site.folder / folder).chmod(0o555)

    def work():
        before = {file: data for file, data in snapshot(site.folder).items() if "objects" not in file.parts}
        with pytest.raises(SoulgitError, match=f"could not write {site.folder / folder}"):
            update(site.root)
        assert {file: data for file, data in snapshot(site.folder).items() if "objects" not in file.parts} == before

    as_user(site, 4001, work)


def test_a_read_only_workspace_can_be_read(site):
    hand_over(site)
    subprocess.run(["chmod", "-R", "a-w", site.folder], check=True)

    def work():
        ws = site.open()
        assert len(ws.log()) == 2 and ws.proposals() == [] and ws.status() and "Calm" in ws.soul().text
        with pytest.raises(SoulgitError, match="could not write"):
            update(site.root)

    as_user(site, 4001, work)


@as_root
def test_another_users_repository_is_named(site):
    as_user(site, 4001, lambda: is_named(site.root, "another user", update), trusting=False)


@as_root
def test_the_members_of_a_group_share_a_repository(site, git):
    git("config", "core.sharedRepository", "group", cwd=site.root)
    hand_over(site)
    subprocess.run(["chmod", "-R", "g+w", site.folder], check=True)

    def work():
        ws = site.open()
        for waiting in ws.proposals():
            ws.approve(waiting.id)
        ws.propose("values", add=f"Ask user {os.getuid()}", reason="test")

    for user in (4001, 4002, 4001):
        as_user(site, user, work)
    assert "Ask user 4002" in site.live.read_text()
    assert all(folder.stat().st_mode & 0o020 for folder in (site.root / ".git/objects").iterdir())
