# Needs every other task's files. Makes the profiles of the event types, and the page that shows it all.


rule event_profiles:
    input:
        ticket=ticket(
            "report:event_profiles", window=SETTINGS.report.window, timezone=SETTINGS.input.timezone
        ),
        table=EVENTS,
        events=EVENT_ARRAYS,
        messages=MESSAGES,
        words=words_of(SETTINGS.text.tokeniser),
    output:
        types=f"{RESULTS}/tables/event_types.csv",
        times=f"{RESULTS}/tables/event_times.csv",
        players=f"{RESULTS}/tables/event_players.csv",
        names=f"{RESULTS}/tables/event_names.csv",
        words=f"{RESULTS}/tables/event_words.csv",
        status=f"{RESULTS}/status/event_profiles.json",
    log:
        f"{RESULTS}/logs/report/event_profiles.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(600, 350),
        runtime=grows(2, 0.2),
    params:
        files=named_files,
    shell:
        STAGE


TARGETS["event_profiles"] = [*rules.event_profiles.output]


rule page:
    input:
        ticket=ticket("report:page", settings=SETTINGS, tasks=[*TARGETS]),
        tasks=list(dict.fromkeys(file for files in TARGETS.values() for file in files)),
        further=[MANIFEST, SOURCES, SPLIT, FOUND, *rules.learn_roles.output, *rules.write_sheet.output],
        evaluations=evaluations("detection") + evaluations("forensics"),
        chat=CHAT,
        event_table=EVENTS,
        events=EVENT_ARRAYS,
        messages=MESSAGES,
        words=words_of(SETTINGS.text.tokeniser),
    output:
        page=f"{RESULTS}/report/index.html",
        status=f"{RESULTS}/status/report.json",
    log:
        f"{RESULTS}/logs/report/page.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(700, 200),
        runtime=grows(2, 0.1),
    params:
        files=named_files,
    shell:
        STAGE


TARGETS["report"] = [*rules.page.output]


rule report:
    input:
        required("report"),
