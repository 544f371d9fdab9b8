# Needs nothing. Makes the logs of the simulated world, which a run without input reads.

SIMULATED_CHAT = f"{RESULTS}/simulated/chat.csv"
SIMULATED_EVENTS = f"{RESULTS}/simulated/events.csv"
SIMULATED_LABELS = f"{RESULTS}/simulated/labels"
SIMULATED_LANDMARKS = f"{RESULTS}/simulated/landmarks.csv"
SIMULATED_TRUTH = f"{RESULTS}/simulated/truth"


use rule stage as simulate with:
    input:
        job=job_file("ingest:simulate"),
    output:
        chat=SIMULATED_CHAT,
        events=SIMULATED_EVENTS,
        landmarks=SIMULATED_LANDMARKS,
        labels=directory(SIMULATED_LABELS),
        truth=directory(SIMULATED_TRUTH),
    pathvars:
        job="simulate",
    resources:
        mem_mb=scaled(500, 0),
        runtime=scaled(2, 0),
    params:
        settings=settings(seed=SETTINGS.seed),
