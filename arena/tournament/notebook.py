"""Results as tables in a notebook."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from itertools import groupby

from arena.tournament.summary import LeaderboardRow, Summary

SHOWN = (
    *("rank", "rank_low", "rank_high", "name", "mean_score", "adjusted", "margin"),
    *("share_of_best", "win_rate", "cross_play", "self_play", "seeds"),
)


def html_table(caption: str, records: Sequence[Mapping[str, object]]) -> str:
    """Columns that hold nothing are left out."""

    def line(tag: str, values: Iterable[object]) -> str:
        texts = (f"{each:z.4g}" if isinstance(each, float) else each for each in values)
        cells = (f"<{tag}>{'' if each is None else escape(str(each))}</{tag}>" for each in texts)
        return f"<tr>{''.join(cells)}</tr>"

    names = [name for name in records[0] if any(each[name] is not None for each in records)]
    body = "".join(line("td", map(each.get, names)) for each in records)
    head = f"<caption>{escape(caption)}</caption><thead>{line('th', names)}</thead>"
    return f"<table>{head}<tbody>{body}</tbody></table>"


class Rows(list[LeaderboardRow]):
    def _repr_html_(self) -> str:
        return "".join(
            html_table(
                f"{scenario}, as {role}",
                [{name: getattr(row, name) for name in SHOWN} for row in rows],
            )
            for (scenario, role), rows in groupby(self, lambda row: (row.scenario, row.role))
        )


def summary_html(summary: Summary, rows: Rows) -> str:
    groups = [
        {"name": row.name, "runs": row.runs} | {f"iqm_{key}": value for key, value in row.iqm}
        for row in summary.groups
    ]
    notes = [*(note for contest in summary.contests for note in contest.notes), *summary.notes]
    overall = html_table("Overall", groups) if groups else ""
    return rows._repr_html_() + overall + "".join(f"<p>{escape(note)}</p>" for note in notes)
