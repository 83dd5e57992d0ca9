"""The manual, held against the programs and the tree."""

import re

import pytest

from rig.processes import ROOT, run

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]


def text_of(*pages):
    return "".join((ROOT / "docs" / page).read_text() for page in pages)


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def options_of(program, *command):
    """Those of a command and of all below it, by the program's own completion."""
    words = run(program, "--complete", *command).stdout.split()
    below = [options_of(program, *command, word) for word in words if not word.startswith("-")]
    return {word for word in words if word.startswith("--")}.union(*below)


def test_every_link_and_runbook_leads_somewhere():
    links = [
        (page.parent / path if path else page, anchor)
        for page in PAGES
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text())
    ]
    runbooks = re.findall(r"runbook: (\S+)#(\S+)", (ROOT / "packaging/alerts.yml").read_text())
    links += [(ROOT / path, anchor) for path, anchor in runbooks]
    assert len(links) > 100
    assert [
        f"{path}#{anchor}"
        for path, anchor in links
        if not path.exists() or (anchor and anchor not in anchors_of(path))
    ] == []


def test_the_manual_has_every_option_of_the_commands_and_no_other():
    real = set().union(*map(options_of, ("foldpost", "foldpost-client", "foldpost-work")))
    pages = [page for page in PAGES if page.parent.name in ("volunteers", "scientists", "staff")]
    written = set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", text_of(*pages)))
    of_other_programs = {
        "--system",
        "--create-home",
        "--home-dir",
        "--groups",
        "--now",
        "--wal-segsize",
        *("--install", "--gpus", "--cpus-per-task", "--time", "--array"),
    }
    assert written - of_other_programs == real


def test_the_tables_have_every_setting_of_a_client(idle):
    listing = idle.network.client().command("config")
    real = set(re.findall(r"^(\w+) ", listing, re.MULTILINE)) | {"use"}
    rows = re.findall(r"^\| (`.+?) \|.*\|.*\|$", text_of("volunteers/rules.md"), re.MULTILINE)
    assert set(re.findall(r"`(\w+)`", " ".join(rows))) == real, "update volunteers/rules.md"


def test_the_tables_have_every_setting_of_a_server():
    source = (ROOT / "common/server/folder/server_folder.cpp").read_text()
    real = set(re.findall(r'(?:file\.\w+|read)\(\s*"(\w+)"', source))
    written = set(re.findall(r"`(\w+)`", text_of("staff/servers.md", "staff/scaling.md")))
    assert len(real) > 20 and real <= written


@pytest.mark.parametrize(
    "top", ["admin", "client", "common", "common/server", "core", "work_server"]
)
def test_the_architecture_page_has_every_folder_and_no_other(top):
    section = text_of("developers/architecture.md").split(f"| In `{top}/` |")[1].split("\n\n")[0]
    written = set(re.findall(r"^\| `(\w+)` \|", section, re.MULTILINE))
    assert written == {each.parent.name for each in (ROOT / top).glob("*/CMakeLists.txt")}


def test_each_table_is_written_by_one_file_as_the_architecture_page_says():
    schema = "".join(file.read_text() for file in ROOT.glob("schema/*.sql"))
    writers = {table: set() for table in re.findall(r"CREATE (?:UNLOGGED )?TABLE (\w+)", schema)}
    for top in ("admin", "collection_server", "common", "work_server"):
        for file in (ROOT / top).rglob("*.?pp"):
            for table in re.findall(r"(?:INTO|UPDATE|DELETE FROM) (\w+)", file.read_text()):
                writers.get(table, set()).add(file.stem)
    assert writers["journal"] == {"journal_table"}
    assert {table: files for table, files in writers.items() if len(files) > 1} == {}


def test_the_formats_page_has_the_newest_schema():
    newest = max(int(file.name[:3]) for file in ROOT.glob("schema/*.sql"))
    assert re.findall(r"database schema (\d+)", text_of("developers/formats.md")) == [str(newest)]


def test_the_developer_guide_has_every_subject_of_the_system_tests():
    section = (
        text_of("developers/guide.md").split("| Tests in `tests/system` |")[1].split("\n\n")[0]
    )
    written = set(re.findall(r"^\| `(\w+)` \|", section, re.MULTILINE))
    assert written == {each.parent.name for each in ROOT.glob("tests/system/*/test_*.py")}
