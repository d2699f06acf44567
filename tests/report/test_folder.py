"""A report touches only what an earlier report wrote."""

import json

import pytest

from arena import ArenaError
from arena.report.folder import LIST_FILE, report_folder


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def report(folder, files):
    with report_folder(folder) as scratch:
        put(scratch, files)


def content(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != LIST_FILE)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_an_earlier_reports_files_go_and_every_other_stays(tmp_path):
    report(tmp_path / "2-other", {"index.html": "another report", "leaderboard.csv": "its own"})
    put(tmp_path, {"01-draft/leaderboard.tex": "mine", "nash.tex": "mine"})
    others = content(tmp_path)
    report(tmp_path, {"index.html": "one", "1-tag/pairs.csv": "one", "overall.tex": "one"})
    put(tmp_path, edited := {"overall.tex": "edited"})
    report(tmp_path, {"index.html": "two"})
    assert content(tmp_path) == others | edited | {"index.html": "two"}
    assert not (tmp_path / "1-tag").exists()


@pytest.mark.parametrize("earlier", [{}, {"index.html": "one", "tables.md": "one"}])
def test_a_file_that_is_the_users_or_was_edited_stops_the_report(tmp_path, earlier):
    report(tmp_path, earlier)
    put(tmp_path, {"index.html": "mine"})
    before = content(tmp_path)
    with pytest.raises(ArenaError, match=r"would replace index\.html, "):
        report(tmp_path, {"index.html": "two", "tables.md": "two"})
    assert content(tmp_path) == before


def test_a_report_of_the_first_release_is_known_without_a_list(tmp_path):
    boards = [{"role": "adversary"}, {"role": "agent"}]
    results = json.dumps({"scenarios": [{"name": "tag", "leaderboards": boards}], "groups": []})
    put(tmp_path, {"index.html": "<title>tag marl-arena</title>", "results.json": results})
    put(tmp_path, {"2-tag-as-agent/nash.tex": "old", "tables.md": "old"})
    put(tmp_path, mine := {"01-draft/nash.tex": "mine", "nash.tex": "mine", "overall.tex": "mine"})
    report(tmp_path, {"index.html": "new"})
    assert content(tmp_path) == mine | {"index.html": "new"}
