"""Everything that `arena report` writes."""

import json
import re
from functools import partial
from pathlib import Path

from arena.csv_files import write_csv
from arena.errors import ArenaError
from arena.files import at_home, safe_name
from arena.report import exports, figures, page, tables
from arena.report.tables import LeaderboardText
from arena.report.videos import Video, make_videos
from arena.tournament.results import Results

HEAD_BYTES = 1 << 16
OWN_FILES = re.compile(
    r"(leaderboard|cross-play|overall)\.(csv|tex|svg|pdf)|distributions\.(svg|pdf)"
    r"|(partners|opponents|nash|prediction)\.tex|(pairs|prediction|episodes(-\d[a-z\d-]*)?)\.csv"
)


def write_report(
    results: Results, out: Path | str | None = None, videos: bool = True, episodes: bool = False
) -> Path:
    """Write the page, tables and figures to `out`, and return the page's path.

    `out` is by default `report` in the results' folder. `episodes` adds them all as CSV.
    """
    if out is None and results.folder is None:
        raise ArenaError("These results have no folder, so say where to write the report.")
    folder = at_home(out) if out else Path(results.folder or "", "report")
    _remove_earlier(folder)
    summary, texts = results.summary, tables.leaderboard_texts(results.summary)
    notes = [f"> {exports.markdown_text(note)}\n" for note in tables.all_notes(summary)]
    sections, markdown = [], []

    if overall := tables.overall(summary):
        markdown.append(exports.markdown(overall))
        exports.write_text(folder / "overall.tex", exports.latex(overall))
        rows = [
            row.model_dump(include={"name", "runs", "other_rules"})
            | {f"iqm_{key}": value for key, value in row.iqm}
            | {f"mean_{key}": value for key, value in row.mean}
            for row in summary.groups
        ]
        write_csv(folder / "overall.csv", rows)
        figures.save(partial(figures.overall, summary), folder / "overall")
    for number, text in enumerate(texts, 1):
        own = folder / _slug(number, text.title) if len(texts) > 1 else folder
        markdown += _write_board(text, own)
        clips: list[Video] = []
        problem = ""
        try:
            clips += make_videos(results.only(text.contest.name), text) if videos else []
        except ArenaError as error:
            problem = str(error)
        sections.append(page.Section(text, clips, problem))
    for number, name in enumerate(results.scenario_names if episodes else (), 1):
        part = f"-{_slug(number, name)}" if len(summary.contests) > 1 else ""
        exports.write_episodes(folder / f"episodes{part}.csv", results.only(name))

    exports.write_text(folder / "tables.md", "\n".join(markdown + notes))
    exports.write_text(folder / "results.json", json.dumps(results.to_dict()))
    exports.write_text(folder / "index.html", page.render(summary, sections))
    return folder / "index.html"


def _remove_earlier(folder: Path) -> None:
    """Clear an earlier report, so that no file of another tournament passes for this one's."""
    page = folder / "index.html"
    try:
        with page.open("rb") as file:
            if b" marl-arena</title>" not in file.read(HEAD_BYTES):
                return
        inner = (path for path in folder.glob("[0-9]*-*") if not path.is_symlink())
        for path in [path for each in (folder, *inner) for path in each.glob("*")]:
            if OWN_FILES.fullmatch(path.name):
                path.unlink()
    except OSError:  # there is none, or writing is about to fail and say why
        return


def _slug(number: int, title: str) -> str:
    """A file name that is safe and unique, whatever the title."""
    return safe_name(f"{number}-{title.lower()}")


def _write_board(text: LeaderboardText, folder: Path) -> list[str]:
    """Write one leaderboard's files, and return its Markdown."""
    lead = exports.markdown_text(f"{text.meaning} {text.verdict}")
    markdown = [f"## {exports.markdown_text(text.title)}\n\n{lead}\n"]
    for name, records in exports.records(text.contest, text.board).items():
        if records:
            write_csv(folder / f"{name}.csv", records)
    main = (text.leaderboard(), text.cross_play(), text.partnership())
    for table in (*main, text.nash(), text.predictions()):
        if table:
            markdown.append(exports.markdown(table))
            caption = f"{table.caption.removesuffix(text.legend).strip()} {text.legend}".strip()
            alone = table._replace(title=f"{table.title} on {text.title}", caption=caption)
            exports.write_text(folder / f"{table.title.lower()}.tex", exports.latex(alone))
    for draw in (figures.leaderboard, figures.cross_play, figures.distributions):
        figures.save(partial(draw, text), folder / draw.__name__.replace("_", "-"))
    return markdown + [f"Cycle: {exports.markdown_text(cycle)}.\n" for cycle in text.cycles]
