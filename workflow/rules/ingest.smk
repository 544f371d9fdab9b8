# Needs the user's logs, or the simulated world's. Makes the normalised tables.

from worldchat.logs.archives import plain_size
from worldchat.logs.discovery import list_files, pending_writes
from worldchat.planning.division import share_files

CHAT = str(FOLDER.chat)
EVENTS = str(FOLDER.events)
SOURCES = str(FOLDER.sources)

if SETTINGS.simulated and SETTINGS.input.events:
    sys.exit(f"{ERROR_MARK}Setting `input.chat` is empty, but `input.events` is not. Name the chat too.")
if SETTINGS.input.history and SETTINGS.input.history_folder.resolve().is_relative_to(FOLDER.root.resolve()):
    sys.exit(
        f"{ERROR_MARK}Setting `input.history`: it would go with the results. Name a folder outside them."
    )
LOG_FILES = or_stop(list_files, SETTINGS.input, [RESULTS])
LOG_FINGERPRINTS = [
    (*mark, *pending_writes(Path(mark[0]))) for mark in fingerprints(Path(file["path"]) for file in LOG_FILES)
]
FILE_MB = [plain_size(Path(path), size) / 1e6 for path, size, *_ in LOG_FINGERPRINTS]
INPUT_MB = sum(FILE_MB)
SIMULATED_LOGS = {"chat": SIMULATED_CHAT, "events": SIMULATED_EVENTS} if SETTINGS.simulated else {}
if SETTINGS.simulated:
    LOG_FILES = [{"path": path, "role": role, "named": True} for role, path in SIMULATED_LOGS.items()]
PARSE_SHARES = share_files(SETTINGS.parts, FILE_MB or [0] * len(LOG_FILES))
# The simulated logs are tables in UTC, whatever the settings say about the user's own.
INPUT_SETTINGS = SETTINGS.input.model_dump(
    mode="json",
    exclude={"labels"}
    | (
        {"format", "timezone", "date_order", "encoding", "columns", "patterns", "history"}
        if SETTINGS.simulated
        else set()
    ),
)

TARGETS["ingest"] = [CHAT, EVENTS, f"{RESULTS}/tables/ingest.csv", f"{RESULTS}/status/ingest.json"]


use rule stage as parse with:
    input:
        **SIMULATED_LOGS,
        job=job_file("ingest:parse"),
    output:
        parsed=f"{RESULTS}/cache/parsed/{{share}}",
    pathvars:
        job="parse/{share}",
    threads: up_to(2)
    resources:
        mem_mb=scaled(1500, 0),
        runtime=scaled(3, 1),
    params:
        settings=settings(
            input=INPUT_SETTINGS,
            files=lambda wildcards: LOG_FILES[PARSE_SHARES[int(wildcards.share)]],
            fingerprints=lambda wildcards: LOG_FINGERPRINTS[PARSE_SHARES[int(wildcards.share)]],
        ),


use rule stage as normalise with:
    input:
        **SIMULATED_LOGS,
        job=job_file("ingest:normalise"),
        parsed=[f"{RESULTS}/cache/parsed/{share}" for share in range(len(PARSE_SHARES))],
    output:
        **({"mask": str(FOLDER.mask)} if SETTINGS.input.pseudonymise else {}),
        chat=directory(CHAT),
        events=EVENTS,
        rejected=f"{RESULTS}/normalised/rejected.csv",
        names=f"{RESULTS}/normalised/names.parquet",
        sources=SOURCES,
        accounts=f"{RESULTS}/tables/ingest.csv",
        status=f"{RESULTS}/status/ingest.json",
    pathvars:
        job="normalise",
    threads: up_to(2)
    resources:
        mem_mb=scaled(1000, 300),
        runtime=scaled(3, 1),
    params:
        settings=settings(input=INPUT_SETTINGS, files=LOG_FILES, fingerprints=LOG_FINGERPRINTS),


rule ingest:
    input:
        required("ingest"),
