"""Everything that `arena report` writes."""

import json
from functools import partial
from pathlib import Path

from arena.csv_files import write_csv
from arena.errors import ArenaError
from arena.files import at_home, write_file
from arena.report import exports, figures, history, overall, page, sentences
from arena.report.folder import numbered_name, report_folder
from arena.report.leaderboard import LeaderboardText, all_notes, leaderboard_texts
from arena.report.videos import Video, make_videos
from arena.tournament.results import Results
from arena.tournament.summary import Summary


def write_report(
    results: Results, out: Path | str | None = None, videos: bool = True, episodes: bool = False
) -> Path:
    """Write a tournament's web page, with tables and figures for a paper beside it.

    Args:
        results: From `run_tournament` or `open_results`.
        out: The folder, by default `report` in that of the results. The files of an earlier report
            there are replaced or removed, and no others are touched.
        videos: Whether to replay a few episodes into the page.
        episodes: Whether to write every episode as CSV too.

    Returns:
        The page's path.

    Raises:
        ArenaError: If the folder cannot be written, or a file of the report would replace one that
            no report wrote.
    """
    if out is None and results.folder is None:
        raise ArenaError("These results have no folder, so say where to write the report.")
    destination = at_home(out) if out else Path(results.folder or "", "report")
    summary, texts = results.summary, leaderboard_texts(results.summary)
    with report_folder(destination) as folder:
        sections, markdown = [], _write_overall(summary, folder)
        for number, text in enumerate(texts, 1):
            own = folder / numbered_name(number, text.title) if len(texts) > 1 else folder
            markdown += _write_leaderboard(text, own)
            clips: list[Video] = []
            problem = ""
            try:
                clips += make_videos(results.only(text.contest.name), text) if videos else []
            except ArenaError as error:
                problem = str(error)
            curves = (own / "history.svg").read_bytes() if history.histories(text) else None
            sections.append(page.Section(text, clips, problem, curves))
        for number, name in enumerate(results.scenario_names if episodes else (), 1):
            part = f"-{numbered_name(number, name)}" if len(summary.contests) > 1 else ""
            exports.write_episodes(folder / f"episodes{part}.csv", results.only(name))

        notes = [f"> {exports.markdown_text(note)}\n" for note in all_notes(summary)]
        write_file(folder / "tables.md", "\n".join(markdown + notes))
        write_file(folder / "results.json", json.dumps(results.to_dict()))
        write_file(folder / "index.html", page.render(summary, sections))
    return destination / "index.html"


def _write_overall(summary: Summary, folder: Path) -> list[str]:
    """Write the groups' files, and return their Markdown."""
    if not (table := overall.table(summary)):
        return []
    write_file(folder / "overall.tex", exports.latex(table))
    rows = [
        row.model_dump(include={"name", "runs", "other_rules"})
        | {f"iqm_{key}": value for key, value in row.iqm}
        | {f"mean_{key}": value for key, value in row.mean}
        for row in summary.groups
    ]
    write_csv(folder / "overall.csv", rows)
    figures.save(partial(figures.overall, summary), folder / "overall")
    return [exports.markdown(table), exports.markdown_text(overall.verdict(summary)) + "\n"]


def _write_leaderboard(text: LeaderboardText, folder: Path) -> list[str]:
    """Write one leaderboard's files, and return its Markdown."""
    lead = exports.markdown_text(f"{sentences.meaning(text)} {sentences.verdict(text)}")
    markdown = [f"## {exports.markdown_text(text.title)}\n\n{lead}\n"]
    for name, records in exports.records(text).items():
        if records:
            write_csv(folder / f"{name}.csv", records)
    main = (text.leaderboard(), text.cross_play(), text.shares(), text.partnership())
    for table in filter(None, (*main, text.nash(), text.predictions(), history.table(text))):
        markdown.append(exports.markdown(table))
        caption = table.caption + f" {text.legend()}" * (text.legend() not in table.caption)
        alone = table._replace(title=f"{table.title} on {text.title}", caption=caption)
        write_file(folder / f"{table.title.lower()}.tex", exports.latex(alone))
    drawings = [figures.leaderboard, figures.cross_play, figures.distributions]
    for draw in drawings + [figures.history] * bool(history.histories(text)):
        figures.save(partial(draw, text), folder / draw.__name__.replace("_", "-"))
    cycles = [f"Cycle: {cycle}." for cycle in text.cycles]
    found = [*sentences.near_copies(text), *sentences.matchups(text), *cycles]
    return markdown + [exports.markdown_text(sentence) + "\n" for sentence in found]
