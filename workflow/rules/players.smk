# Needs the chat, the events, and the found conversations with their roles. Makes the tables about players.


use rule stage as find_floods with:
    input:
        job=job_file("players:find_floods"),
        chat=CHAT,
        messages=MESSAGES,
        words=CHAT_WORDS,
    output:
        table=str(FOLDER.table_file("floods")),
        habits=directory(f"{RESULTS}/players/habits"),
        noise=directory(NOISE),
    pathvars:
        job="find_floods",
    resources:
        mem_mb=scaled(1200, 100),
        runtime=scaled(2, 0.5),
    params:
        settings=settings(bot_score=SETTINGS.players.bot_score, conversations=grouping_settings("notices")),


use rule stage as count_sessions with:
    input:
        job=job_file("players:count_sessions"),
        chat=CHAT,
        messages=MESSAGES,
        events=EVENTS,
        found=FOUND,
    output:
        players=str(FOLDER.table_file("players")),
        companions=str(FOLDER.table_file("companions")),
        retention=str(FOLDER.table_file("retention")),
        sessions=str(FOLDER.sessions),
    pathvars:
        job="count_sessions",
    resources:
        mem_mb=scaled(1500, 100),
        runtime=scaled(2, 0.5),
    params:
        settings=settings(timezone=SETTINGS.input.timezone, conversations=grouping_settings("notices")),


use rule stage as list_players with:
    input:
        job=job_file("players:list_players"),
        chat=CHAT,
        messages=MESSAGES,
        found=FOUND,
        roles=ROLES,
        habits=rules.find_floods.output.habits,
        floods=rules.find_floods.output.table,
        players=rules.count_sessions.output.players,
    output:
        directory=str(FOLDER.table_file("directory")),
        friends=str(FOLDER.table_file("friends")),
        bots=str(FOLDER.table_file("bots")),
        player_roles=str(FOLDER.table_file("player_roles")),
        lines=str(FOLDER.player_lines),
        roles=str(FOLDER.player_roles),
        notes=str(FOLDER.player_notes),
        status=str(FOLDER.status_file("players")),
    pathvars:
        job="list_players",
    resources:
        mem_mb=scaled(900, 150),
        runtime=scaled(2, 0.5),
    params:
        settings=settings(players=SETTINGS.players, conversations=grouping_settings("notices")),


TARGETS["players"] = [
    rules.find_floods.output.table,
    *rules.count_sessions.output,
    *rules.list_players.output,
]


rule players:
    input:
        required("players"),
