# Needs every other task's files. Makes the profiles of the event types, and the page that shows it all.


use rule stage as event_profiles with:
    input:
        job=job_file("report:event_profiles"),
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
    pathvars:
        job="event_profiles",
    resources:
        mem_mb=scaled(600, 350),
        runtime=scaled(2, 0.2),
    params:
        settings=settings(window=SETTINGS.report.window, timezone=SETTINGS.input.timezone),


TARGETS["event_profiles"] = [*rules.event_profiles.output]


use rule stage as page with:
    input:
        job=job_file("report:page"),
        tasks=list(dict.fromkeys(file for files in TARGETS.values() for file in files if file != DRAWN)),
        further=[MANIFEST, SOURCES, SPLIT, FOUND, *rules.learn_roles.output, FOLDER.sheet_note],
        evaluations=evaluations("detection") + evaluations("forensics"),
        chat=CHAT,
        event_table=EVENTS,
        events=EVENT_ARRAYS,
        messages=MESSAGES,
        words=words_of(SETTINGS.text.tokeniser),
    output:
        page=f"{RESULTS}/report/index.html",
        status=f"{RESULTS}/status/report.json",
    pathvars:
        job="page",
    resources:
        mem_mb=scaled(700, 200),
        runtime=scaled(2, 0.1),
    params:
        settings=settings(settings=RECORDED, tasks=[*TARGETS]),


TARGETS["report"] = [*rules.page.output, DRAWN]


rule report:
    input:
        required("report"),
