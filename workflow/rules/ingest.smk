# Needs the user's logs, or the simulated world's. Makes the normalised tables.

from worldchat.logs.archives import plain_size
from worldchat.logs.discovery import list_files
from worldchat.logs.pseudonyms import secret_mark

CHAT = f"{RESULTS}/normalised/chat.parquet"
EVENTS = f"{RESULTS}/normalised/events.parquet"
SOURCES = f"{RESULTS}/normalised/sources.json"

if SETTINGS.simulated and SETTINGS.input.events:
    sys.exit(
        f"{ending.ERROR_MARK}Setting `input.chat` is empty, but `input.events` is not. Name the chat too."
    )
LOG_FILES = or_stop(list_files, SETTINGS.input, [RESULTS])
LOG_FINGERPRINTS = fingerprints(Path(file["path"]) for file in LOG_FILES)
INPUT_MB = sum(plain_size(Path(path), size) for path, size, *_ in LOG_FINGERPRINTS) / 1e6
# The simulated logs are tables in UTC, whatever the settings say about the user's own.
READING = SETTINGS.input.model_dump(
    mode="json",
    exclude={"chat", "events", "labels"}
    | (
        {"format", "timezone", "date_order", "encoding", "columns", "patterns"}
        if SETTINGS.simulated
        else set()
    ),
)

TARGETS["ingest"] = [CHAT, EVENTS, f"{RESULTS}/tables/ingest.csv", f"{RESULTS}/status/ingest.json"]


rule normalise:
    input:
        **({"chat": SIMULATED_CHAT, "events": SIMULATED_EVENTS} if SETTINGS.simulated else {}),
        ticket=ticket(
            "ingest",
            input=READING,
            files=LOG_FILES,
            fingerprints=LOG_FINGERPRINTS,
            secret=or_stop(secret_mark) if SETTINGS.input.pseudonymise else None,
        ),
    output:
        chat=directory(CHAT),
        events=EVENTS,
        rejected=f"{RESULTS}/normalised/rejected.csv",
        sources=SOURCES,
        accounts=f"{RESULTS}/tables/ingest.csv",
        status=f"{RESULTS}/status/ingest.json",
    log:
        f"{RESULTS}/logs/ingest.log",
    benchmark:
        f"{RESULTS}/benchmarks/ingest.tsv"
    threads: 2
    resources:
        mem_mb=grows(1000, 300),
        runtime=grows(3, 1),
    params:
        files=named_files,
    shell:
        STAGE


rule ingest:
    input:
        required("ingest"),
