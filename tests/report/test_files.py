"""The terminal, and the tables and figures that go with the page."""

import csv
import io
import json
import shutil
import subprocess
from html import escape
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from arena import ArenaError, evaluate, open_results, run_tournament
from arena.report import videos
from arena.report.build import write_report
from arena.report.exports import latex
from arena.report.leaderboard import leaderboard_texts
from arena.report.tables import Table
from arena.report.terminal import print_summary
from arena.scenario import scenario_from_dict
from tests.report.conftest import HOSTILE
from tests.tournament.players import HANDS, always

SHOWN = [*HOSTILE[:-1], r"$\x$ | \x1b[2J"]


def printed(results, width):
    console = Console(file=io.StringIO(), width=width, markup=False)
    print_summary(results.summary, console)
    return console.file.getvalue()


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("width", [50, 80, 200])
def test_the_terminal_shows_names_and_figures_whole(hostile, width):
    text = printed(hostile, width)
    assert all(name in text for name in SHOWN)
    assert f"{HOSTILE[0]} †" in text
    assert "\x1b" not in text
    assert "…" not in text


def test_csv_keeps_every_digit_and_no_formula(hostile):
    folder = hostile.folder / "report"
    rows = read_csv(folder / "leaderboard.csv")
    assert [float(row["mean_score"]) for row in rows] == [
        row.mean_score for row in hostile.leaderboard
    ]
    assert [row["name"] for row in rows if row["other_rules"] == "True"] == HOSTILE[:1]
    assert len(read_csv(folder / "episodes.csv")) == hostile.contest.episodes
    for path in folder.glob("*.csv"):
        cells = {cell for row in read_csv(path) for cell in row.values()}
        assert "'=1+1" in cells
        assert "=1+1" not in cells


def test_markdown_renders_names_as_text(hostile):
    source = (hostile.folder / "report/tables.md").read_text(encoding="utf-8")
    page = ElementTree.fromstring(f"<p>{MarkdownIt().enable('table').render(source)}</p>")
    assert {cell.text.removesuffix(" †") for cell in page.iter("td")} >= set(SHOWN)
    assert not list(page.iter("script")) + list(page.iter("b"))


def test_latex_escapes_names_and_explains_marks(hostile):
    source = (hostile.folder / "report/cross-play.tex").read_text(encoding="utf-8")
    for escaped in (r"a\_b\%", "{[}red{]}", r"\textless{}script", r"\$\textbackslash{}x\$"):
        assert escaped in source
    assert r"\dag{} made for other rules" in source
    assert source.isascii()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on PATH")
@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_latex_compiles_and_fits_the_page(hostile, packages, tmp_path):
    names = [
        *SHOWN,
        "*a--b",
        "~^#&{}`",
        "\\input{x}",
        "café µ° ðą 模型 \N{GREEK SMALL LETTER ALPHA}",
    ]
    large = Table("Large", " ".join(names), names, [names[at:] + names[:at] for at in range(9)] * 9)
    floats = [path.read_text("utf-8") for path in hostile.folder.glob("report/*.tex")]
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}"
        + "".join([*floats, latex(large), r"\end{document}"]),
        encoding="utf-8",
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "paper.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert run.returncode == 0
    assert b"Float too large" not in run.stdout
    assert (b"Overfull" in run.stdout) == ("graphicx" not in packages)


def test_figures_hold_names_as_text(hostile):
    for name in ("leaderboard", "cross-play", "distributions"):
        figure = ElementTree.parse(hostile.folder / f"report/{name}.svg")
        assert {node.text for node in figure.iter()} >= {f"{SHOWN[0]} †", *SHOWN[1:]}
        assert (hostile.folder / f"report/{name}.pdf").read_bytes().startswith(b"%PDF")


def test_json_is_what_was_stored(hostile):
    data = json.loads((hostile.folder / "report/results.json").read_text())
    assert data == open_results(hostile.folder).to_dict()
    assert {row["name"] for row in data["leaderboard"]} == set(HOSTILE)


def test_a_duel_prints_win_rates_nash_and_cycles():
    hands = [always(0, "rock"), always(1, "paper"), always(2, "scissors")]
    text = printed(run_tournament(HANDS, hands, workers=1), 100)
    assert all(words in text for words in ("Won", "33% rock", "paper beats rock", "Settled"))


def test_a_suite_has_a_folder_for_each_leaderboard(tmp_path):
    suite = {"scenarios": ["spread", "tag"], "groups": {"baselines": ["random", "scripted"]}}
    results = run_tournament(suite, seeds=1, workers=1)
    with pytest.raises(ArenaError, match="where to write"):
        write_report(results)
    page = write_report(results, tmp_path, videos=False).read_text(encoding="utf-8")
    assert sorted(path.parent.name for path in tmp_path.glob("*/leaderboard.csv")) == [
        *("1-spread", "2-tag-as-adversary", "3-tag-as-agent")
    ]
    assert read_csv(tmp_path / "overall.csv")[0]["iqm_value"] == "0.5"
    assert 'id="overall"' in page
    assert "Nash averaging" in page


def test_the_runner_up_is_filmed_on_the_leaders_side_and_captions_match_the_picture():
    results = run_tournament("2s3z-duel", ["scripted", "random"], seeds=3, workers=1)
    (text,) = leaderboard_texts(results.summary)
    typical, runner_up, best, _ = (episode for _, episode in videos._choose(results, text))
    assert (runner_up["entrant"], runner_up["seat"], runner_up["seed"]) == (
        "random",
        typical["seat"],
        typical["seed"],
    )
    wins = next(results.chunks("scripted", "random"))
    assert best[f"return_{best['seat']}"] >= wins["return_0"].max()
    assert videos._caption(text, wins[0]).startswith(
        "scripted in seats 0, 1, 2, 3, 4, against random, on seed 0: "
        f"return {wins[0]['return_0']:.3g} per seat, won"
    )


def test_a_long_episode_is_sped_up_and_cut_short(monkeypatch):
    saved = []
    monkeypatch.setattr("arena.report.videos.MOST_STEPS", 300)
    monkeypatch.setattr(
        "arena.view.saving.save",
        lambda episode, path, **how: (path.touch(), saved.append((episode, how))),
    )
    results = run_tournament(
        scenario_from_dict({"family": "spread", "horizon": 400}, "long"), "random", seeds=1, seed=2
    )
    video = next(videos.make_videos(results, *leaderboard_texts(results.summary)))
    ((episode, how),) = saved
    assert (episode.length, how["seat"]) == (300, 2)
    assert episode.length / episode.pace / how["speed"] == pytest.approx(videos.SECONDS)
    assert "first 300 of its 400 steps" in video.caption


def test_results_are_tables_in_a_notebook(hostile):
    for shown in (hostile, hostile.leaderboard):
        assert escape(HOSTILE[0]) in shown._repr_html_()
        assert "<script>" not in shown._repr_html_()
    assert "<th>mean_return</th>" in evaluate("spread", "random", 2)._repr_html_()
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(hostile.leaderboard)
    assert frame["mean_score"].tolist() == [row.mean_score for row in hostile.leaderboard]
    assert frame.columns[:4].tolist() == ["name", "scenario", "role", "rank"]
