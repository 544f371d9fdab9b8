# Needs the found conversations and their roles. Makes the directory, friend suggestions and bot leads.

PLAYER_TABLES = {name: f"{RESULTS}/tables/{name}.csv" for name in ("directory", "friends", "bots")}
PLAYER_NOTES = f"{RESULTS}/players/notes.json"

TARGETS["players"] = [*PLAYER_TABLES.values(), PLAYER_NOTES, f"{RESULTS}/status/players.json"]


rule players:
    input:
        required("players"),


rule list_players:
    input:
        ticket=ticket("players", players=SETTINGS.players, conversations=grouping_settings("notices")),
        chat=CHAT,
        messages=MESSAGES,
        words=CHAT_WORDS,
        found=FOUND,
        roles=ROLES,
    output:
        **PLAYER_TABLES,
        notes=PLAYER_NOTES,
        status=f"{RESULTS}/status/players.json",
    log:
        f"{RESULTS}/logs/players.log",
    benchmark:
        f"{RESULTS}/benchmarks/players.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(700, 450),
        runtime=grows(2, 0.5),
    params:
        files=named_files,
    shell:
        STAGE
