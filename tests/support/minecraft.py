"""Lines of a Minecraft server's log, for the tests of its reader."""

from support.game_logs import rows

DAY = "2020-04-12-1.log"
LOGIN = "Mira[/192.0.2.7:5000] logged in with entity id 7 at ([world]0.5, 64.0, 0.5)"


def info(clock, body, thread="Server thread"):
    return f"[{clock}] [{thread}/INFO]: {body}"


def minutes(bodies, thread="Server thread"):
    """Joins of Mira and Quill, and then a line a minute."""
    joins = [info("17:00:00", LOGIN), info("17:00:00", "Quill joined the game")]
    return joins + [info(f"{18 + n // 60}:{n % 60:02}:00", body, thread) for n, body in enumerate(bodies)]


def told(logs):
    return rows(logs.events, "type", "name", "participants")[2:]
