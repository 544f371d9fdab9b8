"""Who leads, teaches and trades most, with the lines that show it; the directory; and friend suggestions."""

import glob
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.spatial import KDTree
from scipy.special import betainc, betaln, softmax

from worldchat.config.tasks import Players
from worldchat.conversations.blocks import by_speaker
from worldchat.corpus.messages import Messages
from worldchat.players.bots import FEWEST_MESSAGES, Habits, bot_leads, talkers
from worldchat.players.profiles import FEWEST_PLAYERS, Profiles


class Listing(NamedTuple):
    table: pa.Table
    among: int
    """How many players were compared."""
    too_few: str | None
    """Why it is empty, where there is too little to go on."""


def yellow_pages(
    profiles: Profiles, habits: Habits, pairs: Sequence[Sequence[str]], settings: Players
) -> dict[str, Listing]:
    """`directory`, `friends` and `bots`. `pairs` are the complementary roles."""
    regulars = profiles.with_at_least(settings.min_conversations)
    few_regulars = _too_few(len(profiles.with_at_least(1)), "a role")
    if not (few_regulars or len(regulars)):
        few_regulars = f"nobody has a role in {settings.min_conversations} or more conversations"
    regulars = regulars[:0] if few_regulars else regulars
    few_talkers = _too_few(sum(habits.messages >= FEWEST_MESSAGES), f"{FEWEST_MESSAGES} or more messages")
    listed = directory(profiles, regulars, settings.false_discovery_rate)
    return {
        "directory": Listing(listed, len(regulars), few_regulars),
        "friends": Listing(friends(profiles, regulars, pairs, settings.friends), len(regulars), few_regulars),
        "bots": Listing(bot_leads(habits, profiles, settings.bot_score), len(talkers(habits)), few_talkers),
    }


def _too_few(players: int, need: str) -> str | None:
    if players >= FEWEST_PLAYERS:
        return None
    return f"it takes {FEWEST_PLAYERS} players with {need}, and the logs have {players}"


# Everyone starts with as many average conversations as it takes to meet the role this often.
_PRIOR_COUNT = 5
_ROLE_LINES, _BOT_LINES = 3, 5
_RANKING = f"""
    SELECT role, row_number() OVER (PARTITION BY role ORDER BY share DESC, conversations DESC, player) AS rank,
        player, conversations, of_conversations, share, average FROM (
        SELECT role, player, count(*) AS conversations,
            sum(count(*)) OVER (PARTITION BY player)::BIGINT AS of_conversations,
            sum(count(*)) OVER (PARTITION BY role) / sum(count(*)) OVER () AS average,
            (conversations + {_PRIOR_COUNT}) / (of_conversations + {_PRIOR_COUNT} / average) AS share
        FROM read_parquet($1, hive_partitioning = false)
        WHERE start >= $2 AND start < $3 AND $4 IN ('', world) GROUP BY role, player
    ) WHERE role IS NOT NULL ORDER BY role, rank
"""


def rank_players(parts: Path, start: int = -(2**62), end: int = 2**62, world: str = "") -> pa.Table:
    """Under each role everyone who had it, by their share of conversations, shrunk towards the server's.

    `parts` holds `profiles.PARTS`. Those that began in these dates and this world count.
    """
    with duckdb.connect(config={"temp_directory": ""}) as database:
        return database.sql(_RANKING, params=[glob.escape(str(parts)), start, end, world]).to_arrow_table()


def telling_rows(
    messages: Messages, role: np.ndarray, evidence: np.ndarray, leads: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Rows of the chat, and the role that each shows; -1 for lines that show how a bot lead writes.

    `role` is -1 where a message shows none. A lead's lines follow each other, so that the timing shows too.
    """
    pieces = []
    for batch in by_speaker(messages):
        speaker, rows = batch.messages.speaker.astype(np.int64), batch.rows
        shown = np.flatnonzero(role[rows] >= 0)
        keys = speaker[shown] << 16 | role[rows[shown]]
        order = np.lexsort((-evidence[rows[shown]].astype(float), keys))
        place = np.arange(len(order)) - np.searchsorted(keys[order], keys[order])
        # Where no line shows a role by its own words, the conversations that they are in did.
        telling = evidence[rows[shown[order]]] > 0
        best = rows[shown[order[(place < _ROLE_LINES) & (telling | ~telling[np.arange(len(order)) - place])]]]
        pieces.append((best, role[best]))
        for lead in leads[batch.holds(leads)]:
            said = rows[slice(*np.searchsorted(speaker, [lead, lead + 1]))]
            middle = said[len(said) // 2 :][:_BOT_LINES]
            pieces.append((middle, np.full(len(middle), -1)))
    rows, shows = map(np.concatenate, zip(*pieces, strict=True))
    return rows, shows


# The concentrations of the beta distributions from which players' true shares may come. The first is a point.
_CONCENTRATIONS = np.array([1e7, 300, 100, 30, 10, 3, 1])
_EM_STEPS = 200


def directory(profiles: Profiles, players: np.ndarray, false_discovery_rate: float) -> pa.Table:
    """Who takes a role significantly more than the average player: Eickhoff and Lavrenko, section 7.2.

    The listings among `players` come by role and strongest first. `example` is a conversation's number.
    """
    roles = np.flatnonzero(profiles.average > 0)
    player, role = np.repeat(players, len(roles)), np.tile(roles, len(players))
    share, average = profiles.shares[player, role], profiles.average[role]
    # The binomial upper tail, continued to counts that are not whole numbers.
    hits, trials = share * profiles.effective[player], profiles.effective[player]
    p_value = betainc(hits, trials - hits + 1, average)
    doubt = np.zeros((len(players), len(roles)))
    for column, shares in enumerate(profiles.shares[players][:, roles].T):
        doubt[:, column] = _doubt(shares, profiles.average[roles[column]], profiles.effective[players])
    q_value = _running_mean(doubt.ravel())
    listed = np.flatnonzero((q_value <= false_discovery_rate) & (share > average))
    listed = listed[np.lexsort((-share[listed], role[listed]))]
    player, role = player[listed], role[listed]
    return pa.table(
        {
            "role": pa.array(profiles.roles, pa.string()).take(role),
            "player": pa.array(profiles.players, pa.string()).take(player),
            "share": share[listed],
            "average": average[listed],
            "conversations": profiles.conversations[player, role],
            "of_conversations": profiles.conversations[player].sum(axis=1),
            "seconds": profiles.seconds[player, role],
            "p_value": p_value[listed],
            "q_value": q_value[listed],
            "example": profiles.example[player, role],
        }
    )


def _doubt(share: np.ndarray, average: float, trials: np.ndarray) -> np.ndarray:
    """The posterior chance that each player's true share of a role is no more than the average.

    The prior is a mixture around the average, fitted to all these players, as in Stephens's adaptive shrinkage.
    Tests one by one, adjusted by Benjamini and Hochberg, find nobody among players with a few conversations each.
    """
    if average >= 1:
        return np.ones(len(share))
    prior = average * _CONCENTRATIONS, (1 - average) * _CONCENTRATIONS
    posterior = prior[0] + (share * trials)[:, None], prior[1] + ((1 - share) * trials)[:, None]
    likelihood = softmax(betaln(*posterior) - betaln(*prior), axis=1)
    weights = np.ones(len(_CONCENTRATIONS))
    for _ in range(_EM_STEPS):
        member = likelihood * weights
        member /= member.sum(axis=1, keepdims=True)
        # One more player who is exactly average keeps a handful of them from proving that nobody is.
        weights = member.sum(axis=0) + (np.arange(len(weights)) == 0)
    return member[:, 0] + (member * betainc(*posterior, average))[:, 1:].sum(axis=1)


def _running_mean(doubt: np.ndarray) -> np.ndarray:
    """For each listing, the expected share of false ones among all that are at least as sure."""
    ordered = np.sort(doubt)
    count = np.searchsorted(ordered, doubt, "right")
    return np.cumsum(ordered)[count - 1] / count


KINDS = ("similar", "complementary")
_CHUNK = 1 << 10


def friends(profiles: Profiles, players: np.ndarray, pairs: Sequence[Sequence[str]], count: int) -> pa.Table:
    """`count` suggestions of each kind for each of `players`, among them.

    They are the nearest profiles, as they are and with the roles of each of the complementary `pairs` swapped.
    """
    shares = profiles.shares[players]
    swap = np.arange(len(profiles.roles))
    for pair in pairs:
        one, other = map(profiles.roles.index, pair)
        swap[one], swap[other] = other, one
    # A player who takes no role with a counterpart has no complement.
    paired = np.flatnonzero(shares[:, swap != np.arange(len(swap))].any(axis=1))
    found = (
        _nearest(shares, shares, np.arange(len(players)), count),
        _nearest(shares, shares[:, swap], paired, count),
    )
    kind = np.repeat([0, 1], [len(seeker) for seeker, _, _ in found])
    seeker, friend, distance = map(np.concatenate, zip(*found, strict=True))
    player, friend = players[seeker], players[friend]
    shared, met = _partners_shared(profiles.partners, player, friend)
    names = pa.array(profiles.players, pa.string())
    columns = {"player": names.take(player), "friend": names.take(friend), "kind": pa.array(KINDS).take(kind)}
    columns |= {"distance": distance, "shared_partners": shared, "have_talked": met}
    return pa.table(columns).take(np.lexsort((kind, player)))


def _nearest(
    profiles: np.ndarray, wanted: np.ndarray, seekers: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Seeker, friend and Euclidean distance, nearest first. Nobody is their own friend."""
    if not len(seekers):
        return seekers, seekers, np.zeros(0)
    ranks = list(range(1, min(count + 1, len(profiles)) + 1))
    distance, friend = KDTree(profiles, leafsize=64).query(wanted[seekers], ranks)
    other = friend != seekers[:, None]
    kept = other & (np.cumsum(other, axis=1) <= count)
    return seekers[np.nonzero(kept)[0]], friend[kept], distance[kept]


def _partners_shared(
    partners: sparse.csr_array, one: np.ndarray, other: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each pair, how many third players both have talked with, and whether they have with each other."""
    partners.sort_indices()
    shared, met = np.zeros(len(one), np.int64), np.zeros(len(one), bool)
    for start in range(0, len(one), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        shared[chunk] = (partners[one[chunk]] * partners[other[chunk]]).sum(axis=1)
        met[chunk] = partners[one[chunk], other[chunk]]
    # Each is their own partner here, so two who have met would count as two shared ones.
    return shared - 2 * met, met
