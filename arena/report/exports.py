"""Tables for other programs: CSV with every digit, and Markdown and LaTeX as a paper shows them."""

import re
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from arena.csv_files import inert, write_rows
from arena.report.history import histories
from arena.report.leaderboard import LeaderboardText
from arena.report.tables import Table
from arena.tournament.results import Results

_LATEX = str.maketrans(
    {char: "\\" + char for char in "&%$#_{}"}
    | {char: f"{{{char}}}" for char in "[]*"}  # after a line break they would be read as options
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "“": "``",
        "”": "''",
        "±": r"$\pm$",
        "²": r"$^2$",
        "†": r"\dag{}",
        "§": r"\S{}",
        "≈": r"$\approx$",
        "‡": r"\ddag{}",
        "–": "--",  # noqa: RUF001
    }
)
_UNKNOWN_TO_PDFLATEX = re.compile(r"[^\x00-\x7fµ°À-ÏÑ-Ýß-ïñ-ýÿ]")
FLOAT_ROWS = 36
"""LaTeX lets a float run off the page, so a longer table is continued in another."""


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$#!@]|:(?! ))", r"\\\1", text)


def markdown(table: Table) -> str:
    rule = ["---" if index in table.text_columns else "---:" for index in range(len(table.header))]
    header, *rows = ([markdown_text(cell) for cell in row] for row in [table.header, *table.rows])
    lines = "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])
    return f"### {table.title}\n\n{lines}\n\n{markdown_text(table.caption)}\n"


def _latex_text(text: str) -> str:
    """A character that would stop pdfLaTeX is spelt out, and `--` does not become a dash."""
    escaped = "{}".join(part.translate(_LATEX) for part in re.split("(?<=-)(?=-)", text))
    return _UNKNOWN_TO_PDFLATEX.sub(lambda hit: ascii(hit[0])[1:-1].translate(_LATEX), escaped)


def latex(table: Table) -> str:
    """Floats that need the booktabs package. With graphicx, wide ones shrink to fit the line."""

    def line(row: list[str]) -> str:
        cells = map(_latex_text, row)
        return (
            " & ".join(re.sub(r"(?:^|(?<=\$ ))-(?=[\d.]+( |$))", "$-$", cell) for cell in cells)
            + r" \\"
        )

    columns = "".join(
        "l" if index in table.text_columns else "r" for index in range(len(table.header))
    )
    lines = []
    for start in range(0, len(table.rows), FLOAT_ROWS):
        caption = f"{table.title}, continued." if start else f"{table.title}. {table.caption}"
        lines += [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{_latex_text(caption)}}}",
            r"\providecommand{\resizebox}[3]{#3}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{columns}}}",
            *(r"\toprule", line(table.header), r"\midrule"),
            *map(line, table.rows[start : start + FLOAT_ROWS]),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def write_episodes(path: Path, results: Results) -> None:
    marked = {player.name: player.other_rules for player in results.contest.players}
    safe = {name: inert(name) for name in marked}

    def rows() -> Iterator[tuple]:
        for chunk in results.chunks():
            other_rules = marked[chunk["entrant"][0]]
            for name in ("role", "entrant"):  # each is the same throughout a chunk
                chunk[name] = inert(chunk[name][0])
            chunk["partner"] = [safe[name] for name in chunk["partner"]]
            yield from ((*row, other_rules) for row in chunk.tolist())

    write_rows(path, [*(next(results.chunks()).dtype.names or ()), "other_rules"], rows())


def records(text: LeaderboardText) -> dict[str, list[dict[str, Any]]]:
    """A leaderboard's figures in long form, by the name of their file."""
    contest, board = text.contest, text.board
    standings, lows = board.standings, board.lead_low
    marked = {player.name: player.other_rules for player in contest.players}

    bests = board.best_responses or [None] * len(board.panel)

    def pair(entrant: str, column: str, other: str, **figures: Any) -> dict[str, Any]:
        marks = {"other_rules": marked[entrant], f"{column}_other_rules": marked[other]}
        return {"entrant": entrant, column: other} | figures | marks

    return {
        "leaderboard": [
            asdict(row)
            | {
                "scenario": contest.name,
                "copies": "; ".join(row.copies),
                "near_copies": "; ".join(row.near_copies),
            }
            for row in standings
        ],
        "history": [
            {
                "run": run,
                "steps": steps,
                "entrant": row.name,
                "mean_score": row.mean_score,
                "margin": row.margin,
            }
            for run, snapshots in histories(text).items()
            for steps, row in snapshots
        ],
        "cross-play": [
            pair(row.name, "partner", partner, mean_score=mean, margin=width)
            | {"trained_with": "§" in text.cell_mark(row, partner), "best_response": best}
            for row, means, widths in zip(
                standings, board.cross_play, board.cross_play_margin, strict=True
            )
            for partner, mean, width, best in zip(board.panel, means, widths, bests, strict=True)
        ],
        "pairs": [
            pair(
                row.name,
                "rival",
                rival.name,
                lead_low=lows[own][other],
                lead_high=None if (low := lows[other][own]) is None else -low,
                beats=board.beats[own][other],
            )
            for own, row in enumerate(standings)
            for other, rival in enumerate(standings)
            if own < other
        ],
        "prediction": [
            pair(
                each.entrant,
                "partner",
                each.partner,
                **each.model_dump(exclude={"entrant", "partner"}),
            )
            for each in board.predictions
        ],
    }
