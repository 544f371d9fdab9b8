# Needs the chat, the events, and the found conversations with their roles. Makes the tables about players.


rule find_floods:
    input:
        ticket=ticket(
            "players:find_floods",
            bot_score=SETTINGS.players.bot_score,
            conversations=grouping_settings("notices"),
        ),
        chat=CHAT,
        messages=MESSAGES,
        words=CHAT_WORDS,
    output:
        table=str(FOLDER.table_file("floods")),
        habits=directory(f"{RESULTS}/players/habits"),
        noise=directory(NOISE),
    log:
        f"{RESULTS}/logs/players/floods.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(1200, 100),
        runtime=grows(2, 0.5),
    params:
        files=named_files,
    shell:
        STAGE


rule count_sessions:
    input:
        ticket=ticket(
            "players:count_sessions",
            timezone=SETTINGS.input.timezone,
            conversations=grouping_settings("notices"),
        ),
        chat=CHAT,
        messages=MESSAGES,
        events=EVENTS,
        found=FOUND,
    output:
        players=str(FOLDER.table_file("players")),
        companions=str(FOLDER.table_file("companions")),
        sessions=str(FOLDER.sessions),
    log:
        f"{RESULTS}/logs/players/sessions.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(1500, 100),
        runtime=grows(2, 0.5),
    params:
        files=named_files,
    shell:
        STAGE


rule list_players:
    input:
        ticket=ticket(
            "players:list_players", players=SETTINGS.players, conversations=grouping_settings("notices")
        ),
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
        notes=str(FOLDER.player_notes),
        status=str(FOLDER.status_file("players")),
    log:
        f"{RESULTS}/logs/players/players.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(900, 150),
        runtime=grows(2, 0.5),
    params:
        files=named_files,
    shell:
        STAGE


TARGETS["players"] = [
    rules.find_floods.output.table,
    *rules.count_sessions.output,
    *rules.list_players.output,
]


rule players:
    input:
        required("players"),
