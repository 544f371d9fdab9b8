# Needs nothing. Makes the logs of the simulated world, which a run without input reads.

SIMULATED_CHAT = f"{RESULTS}/simulated/chat.csv"
SIMULATED_EVENTS = f"{RESULTS}/simulated/events.csv"
SIMULATED_LABELS = f"{RESULTS}/simulated/labels"
SIMULATED_LANDMARKS = f"{RESULTS}/simulated/landmarks.csv"
SIMULATED_TRUTH = f"{RESULTS}/simulated/truth"


rule simulate:
    input:
        ticket=ticket("ingest:simulate", seed=SETTINGS.seed),
    output:
        chat=SIMULATED_CHAT,
        events=SIMULATED_EVENTS,
        landmarks=SIMULATED_LANDMARKS,
        labels=directory(SIMULATED_LABELS),
        truth=directory(SIMULATED_TRUTH),
    log:
        f"{RESULTS}/logs/simulate.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(500, 0),
        runtime=grows(2, 0),
    params:
        files=named_files,
    shell:
        STAGE
