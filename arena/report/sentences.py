"""What a leaderboard means and what it found, in words."""

from arena.report.leaderboard import LeaderboardText
from arena.report.tables import in_words
from arena.tournament.schedule import DRAWN_PANEL, FULL_PANEL
from arena.tournament.stats.intervals import rarest_seen

MOST_NAMES = 6

TERMS = {
    "Entrant": "A policy that is being ranked.",
    "Panel": "The policies that take the other seats, as partners or opponents. Unless a panel was "
    "named, these are the entrants themselves.",
    "Near-copy": "A policy that chooses almost as another does when both are shown the same "
    "episodes. Near-copies count as one behaviour.",
    "Stranger": "Any policy but the entrant itself and its near-copies.",
    "Board": "One seed and one member of the panel. Every entrant plays the same boards, with the "
    "same random draws, so luck cancels from their differences.",
    "Separated": "Two entrants are separated if the interval on the difference of their scores "
    "excludes zero. The intervals of all pairs hold together 95% of the time.",
    "Range": "The ranks that an entrant may truly have, given the pairs that are separated.",
    "mu, sigma": "Its OpenSkill rating. Entrants share a rank where mu and the score disagree.",
}


def meaning(text: LeaderboardText) -> str:
    """What was ranked."""
    board, seating, way = text.board, text.board.seating, text.preposition
    if seating.scores_outcomes:
        score = "the share of games won, from both sides, with a draw as one half"
    elif seating.adversarial:
        score = "the return of its side"
    else:
        score = "the team's return" if seating.common_reward else "the return of its own seat"
    size = len(board.panel)
    if len(seating.sides) - len(seating.scripted) == 1:
        ranked = "Each entrant plays the only open seat."
    elif text.basis == "panel" or not any(row.on_panel for row in board.standings):
        panel = f"each of a panel of {size}" if size > 1 else text.label(board.panel[0])
        ranked = f"The rank measures play {way} {panel}."
    elif text.basis == "strangers":
        ranked = f"The rank measures play {way} strangers, and not {way} itself or a near-copy."
    else:
        ranked = (
            f"This field has too few different behaviours for any {text.other} to be a stranger to "
            f"two entrants. So the rank measures play {way} everyone, itself included. To rank "
            f"play {way} strangers, add entrants or name a --panel."
        )
    if text.basis != "panel" and size > FULL_PANEL:
        ranked += (
            f" Each round draws up to {DRAWN_PANEL} of the {size}, the same for every entrant."
        )
    return f"{ranked} An entrant's score is {score}."


def verdict(text: LeaderboardText) -> str:
    """Why play stopped, and what it may have missed."""
    board = text.board
    seeds = min(row.seeds for row in board.standings)
    if len(board.seating.players) == 1:
        return f"Played {seeds:,} seeds. There is nobody to compare with."
    close = f"shown to be within {board.tolerance:g}"
    if (
        board.open_pairs
        and not board.tolerance
        and len({row.mean_score for row in board.standings}) == 1
    ):
        ending = "every entrant has the same score, so nothing is known about their order."
    elif board.open_pairs:
        pairs = "1 pair is" if board.open_pairs == 1 else f"{board.open_pairs:,} pairs are"
        ending = f"{pairs} neither separated nor {close}."
    else:
        ending = f"every pair is separated or {close}."
    stopped = {
        "settled": f"Settled: {ending}",
        "budget": f"The budget ended: {ending} A larger --budget continues from here.",
        "seeds": f"Played {seeds:,} seeds, as asked: {ending}",
    }[board.stop]
    rarest = 100 * rarest_seen(seeds)
    return f"{stopped} An event on fewer than {rarest:.2g}% of seeds could have been missed."


def headline(text: LeaderboardText) -> str:
    """Who may be the best."""
    rows = text.board.standings
    leaders = [text.label(row.name) for row in rows if row.rank_low == 1]
    if len(leaders) <= 1:
        claim = "scores best, but skill runs in cycles" if text.cycles else "is the best"
        return f"{text.label(rows[0].name)} {claim}"
    if len(leaders) > 3:
        return f"Any of {len(leaders)} entrants may be the best"
    return f"{in_words(leaders)} are not separated at the top"


def near_copies(text: LeaderboardText) -> list[str]:
    """A sentence for each behaviour that several players share."""
    families = {
        frozenset((row.name, *row.copies, *row.near_copies))
        for row in text.board.standings
        if row.near_copies
    }
    sentences = []
    for names in sorted(map(sorted, families)):
        shown = [text.label(name) for name in names[:MOST_NAMES]]
        shown += [f"{len(names) - MOST_NAMES} more"] * (len(names) > MOST_NAMES)
        sentences.append(f"{in_words(shown)} are near-copies, and share one weight.")
    return sentences


def matchups(text: LeaderboardText) -> list[str]:
    """Who counters whom, or which pairs play badly together."""
    counters = [
        f"{text.label(each.first)} counters {text.label(each.second)}: it is placed lower, yet "
        f"leads by {text.with_margin(each.size, each.margin)} when they meet."
        for each in text.board.counters
    ]
    return counters + [
        f"{text.label(each.first)} plays badly with {text.label(each.second)}: "
        f"{text.with_margin(each.size, each.margin)} below the lower of their self-play scores."
        for each in text.board.clashes
    ]
