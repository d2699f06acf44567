"""A tournament in the terminal."""

from collections.abc import Iterator

import rich.table
from rich import box
from rich.cells import cell_len
from rich.console import Console

from arena.report import history, overall, sentences
from arena.report.leaderboard import LeaderboardText, all_notes, leaderboard_texts
from arena.report.tables import Table
from arena.tournament.summary import Summary

MATRIX_ROWS = 20
MATRIX_COLUMNS = 16
MOST_FINDINGS = 5
GAP = 2
DISPENSABLE = ("Seeds", "Drawn", "sigma", "Return")
"""Columns of the leaderboard that give way, in this order, in a narrow terminal."""


def print_summary(summary: Summary, console: Console) -> None:
    for text in leaderboard_texts(summary):
        console.print(f"\n{text.title}", style="bold underline")
        console.print(sentences.meaning(text))
        for sentence in sentences.near_copies(text)[:MOST_FINDINGS]:
            console.print(sentence)
        print_table(_narrowed(text.leaderboard(), console.width), console)
        console.print(sentences.verdict(text), style="yellow" if text.board.open_pairs else "green")
        extras = (text.shares(), text.nash(), text.predictions(), history.table(text))
        for table in (*_matrix_parts(text, console.width), *filter(None, extras)):
            print_table(table, console)
        cycles = [f"Cycle: {cycle}." for cycle in text.cycles[:MOST_FINDINGS]]
        for sentence in sentences.matchups(text)[:MOST_FINDINGS] + cycles:
            console.print(sentence, style="yellow")
    if groups := overall.table(summary):
        print_table(groups, console)
        console.print(overall.verdict(summary))
    console.print()
    for note in all_notes(summary):
        console.print(note, style="yellow")
    episodes = sum(contest.episodes for contest in summary.contests)
    stored = episodes - summary.new_episodes
    played = f"{summary.new_episodes:,} episodes played in {summary.play_seconds:.1f} s"
    console.print(played + (f"; {stored:,} were already stored." if stored > 0 else "."))


def _widths(table: Table) -> list[int]:
    return [
        max(map(cell_len, column)) + GAP for column in zip(table.header, *table.rows, strict=True)
    ]


def _narrowed(table: Table, width: int) -> Table:
    for name in DISPENSABLE:
        if name in table.header and sum(_widths(table)) - 1 > width:
            index = table.header.index(name)
            header, *rows = (row[:index] + row[index + 1 :] for row in [table.header, *table.rows])
            table = table._replace(header=header, rows=rows)
    return table


def print_table(table: Table, console: Console) -> None:
    """At its full width: a line that the terminal wraps is better than a figure cut short."""
    grid = rich.table.Table(box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0), show_edge=False)
    grid.width = sum(_widths(table)) - 1
    for index, name in enumerate(table.header):
        grid.add_column(name, justify="left" if index in table.text_columns else "right")
    for row in table.rows:
        grid.add_row(*row)
    console.print(f"\n{table.title}", style="bold")
    console.print(grid, crop=False)
    if table.caption:
        console.print(table.caption, style="dim")


def _matrix_parts(text: LeaderboardText, width: int) -> Iterator[Table]:
    """The cross-play matrix, with numbers for column names and in parts if it is too wide."""
    table = text.cross_play(margins=False)
    if len(table.rows) > MATRIX_ROWS or len(table.header) > 1 + MATRIX_COLUMNS:
        header, *rows = (
            row[: 1 + MATRIX_COLUMNS] for row in [table.header, *table.rows[:MATRIX_ROWS]]
        )
        more = " These are the best placed; the report has all."
        table = Table(table.title, table.caption + more, header, rows)
    if sum(_widths(table)) > width:
        key = ", ".join(f"{number} {name}" for number, name in enumerate(table.header) if number)
        header = [table.header[0], *map(str, range(1, len(table.header)))]
        table = table._replace(header=header, caption=f"{table.caption} Columns: {key}.")
    names, *cells = _widths(table)
    step = len(cells) if names + sum(cells) <= width else max((width - names) // max(cells), 1)
    for start in range(1, len(table.header), step):
        header, *rows = (
            [row[0], *row[start : start + step]] for row in [table.header, *table.rows]
        )
        title = table.title if start == 1 else f"{table.title}, continued"
        yield Table(title, table.caption if start + step > len(cells) else "", header, rows)
