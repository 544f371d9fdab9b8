"""Hunts: called, gathered and fought, with the talk around them that is not about them."""

from worldchat.simulation.geography import Place
from worldchat.simulation.phrases import lands, scripts
from worldchat.simulation.population import Player
from worldchat.simulation.record import Kill
from worldchat.simulation.scene import SAY, TELL, Scene, converse
from worldchat.simulation.session import Session

_PARTY_WEIGHTS = {1: 8, 2: 14, 3: 16, 4: 13, 5: 11, 6: 9, 7: 9, 8: 7, 9: 5, 10: 4, 11: 2, 12: 2}
_ENDINGS = {"kill": 0.6, "unannounced": 0.1, "called_off": 0.15, "lost": 0.15}
_CALLER_STAYS_AWAY = 0.25
_BYSTANDERS = 0.2
_SIDE_TALK = 0.3
_IDLE_TALK = 0.12
_OTHER_TALK = ("small_talk", "small_talk", "exploring", "trade", "story")


def hunt(session: Session, start: int) -> None:
    random, free = session.random, session.free(start)
    if len(free) < 3:
        return
    size = random.choices(list(_PARTY_WEIGHTS), list(_PARTY_WEIGHTS.values()))[0]
    ending = random.choices(list(_ENDINGS), list(_ENDINGS.values()))[0]
    channel = random.choice(("everyone", "everyone", "guild") if size < 6 else ("everyone",))
    caller = session.lead("leader", free)
    others = session.company(caller, size, channel, free)
    stays_away = ending != "unannounced" and bool(others) and random.random() < _CALLER_STAYS_AWAY
    party = others if stays_away else [caller, *others[: size - 1]]
    lair = session.somewhere(caller, in_town=0)
    land = lands()[session.geography.terrain[lair]]
    monster = random.choice(land["giant" if size + random.randint(-2, 2) > 5 else "monster"])

    if ending == "unannounced":
        arrival, end = start, _hunt_unannounced(session, party, lair, monster, start)
    else:
        scene = Scene(
            session, scripts()["hunt"], caller, [p for p in party if p is not caller], channel, start
        )
        scene.topic |= {"prey": monster, "lair": random.choice(land["spot"])}
        scene.topic |= {"town": session.geography.nearest_town(lair)}
        _call(scene, stays_away)
        arrival = scene.time = scene.time + min(20 + round(random.expovariate(1 / 130)), 720)
        session.gather(party, lair, arrival)
        _fight(scene, party, ending)
        end = scene.time
    session.occupy([caller, *party], end)

    if random.random() < _BYSTANDERS:
        converse(session, random.choice(_OTHER_TALK), SAY, random.randint(start, end), place=lair)
    outsiders = [player for player in session.online if player not in party and player is not caller]
    if len(party) > 1 and ending != "unannounced" and random.random() < _IDLE_TALK:
        converse(session, "small_talk", SAY, random.randint(arrival, end), cast=random.sample(party, 2))
    for member in party[::4]:
        if outsiders and random.random() < _SIDE_TALK:
            cast = random.sample([member, random.choice(outsiders)], 2)
            channel = "guild" if cast[0].guild == cast[1].guild else TELL
            converse(
                session, random.choice(_OTHER_TALK), channel, random.randint(arrival - 60, end), cast=cast
            )


def _call(scene: Scene, stays_away: bool) -> None:
    random = scene.session.random
    scene.play("tip" if stays_away else "call")
    call = scene.conversation.lines[0]
    for member in scene.others:
        if random.random() < 0.7 - 0.03 * len(scene.others):
            answer = random.choice(scene.script.beats["join"].exchanges)
            scene.speak(answer, {"A": scene.lead, "B": member}, reply_to=call)
    scene.play("farewell" if stays_away else "travel")


def _fight(scene: Scene, party: list[Player], ending: str) -> None:
    random = scene.session.random
    scene.lead, *scene.others = party
    scene.channel = SAY
    scene.remark(0.4)
    if ending == "called_off":
        scene.play("plan", 1)
        scene.play("called_off")
        return
    # Hands are busy in a fight, so a large party types little more than a small one.
    scene.play("plan", random.randint(0, 1 + len(party) // 6))
    scene.pause /= 1.5
    scene.play("fight", random.randint(1, 2 + len(party) // 6))
    scene.time += random.randint(1, 25)
    if ending == "kill":
        scene.conversation.kill = Kill(scene.time, scene.topic["prey"], party)
        scene.session.record.kills.append(scene.conversation.kill)
    scene.play(ending, random.randint(1, 2))


def _hunt_unannounced(session: Session, party: list[Player], lair: Place, monster: str, start: int) -> int:
    """A party that knows its business talks of other things, or not at all. Returns when it is done."""
    random = session.random
    session.gather(party, lair, start)
    if len(party) > 1 and random.random() < 0.85:
        converse(session, random.choice(_OTHER_TALK), SAY, start, cast=party[: random.randint(2, 4)])
    kill = Kill(start + random.randint(30, 120), monster, party)
    session.record.kills.append(kill)
    return kill.time + 60
