"""How a conversation runs and how each speaker takes part in it, whatever the words. All are about 1 in size."""

import numpy as np

from worldchat.conversations.names import TOKENISER
from worldchat.roles.talks import Talks
from worldchat.times import MICROSECONDS


def manner(talks: Talks) -> dict[str, np.ndarray]:
    """For each task, items by features. The first column is the logarithm of the number of words."""
    speaker, home = talks.participant, talks.home
    sizes, cast = np.diff(talks.offsets), np.diff(talks.cast_offsets)
    lengths = talks.messages.words[TOKENISER].lengths.astype(float)
    position = np.arange(len(speaker)) - talks.offsets[talks.conversation]
    pause = np.where(
        position > 0, np.log1p(np.diff(talks.messages.time, prepend=0).clip(0) / MICROSECONDS), 0
    )
    repeats = np.diff(speaker, prepend=-1) == 0
    progress = (position + 0.5) / sizes[talks.conversation]
    columns = [np.ones(len(speaker)), lengths, pause, position > 0, repeats, progress]
    own = np.column_stack([np.bincount(speaker, column, len(home)) for column in columns])
    messages, words, paused, answers, repeated, progressed = own.T
    _, all_words, all_paused, all_answers, all_repeated, _ = talks.over_cast(own).T
    usual_pause, usual_length = all_paused / all_answers.clip(1), np.log1p(all_words / sizes)
    number = np.arange(len(home))
    activity = [np.log1p(all_words), np.log(sizes), np.log(cast), cast == 1, usual_length, usual_pause]
    role = [
        np.log1p(words),
        np.log(messages),
        np.log(cast)[home],
        cast[home] == 1,
        np.log(messages * (cast / sizes)[home]),
        np.log1p(words / messages) - usual_length[home],
        (paused - answers * usual_pause[home]) / answers.clip(1),
        repeated / messages,
        4 * (progressed / messages - 0.5),
        number == talks.cast_offsets[home],
        number == talks.cast_offsets[home] + 1,
        number == speaker[talks.offsets[1:] - 1][home],
    ]
    return {"activity": np.column_stack([*activity, all_repeated / sizes]), "role": np.column_stack(role)}
