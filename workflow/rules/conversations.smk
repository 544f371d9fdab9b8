# Needs the chat, and labels if there are any. Makes each model's conversations, and judges them.

from worldchat.config.labels import GROUPING_LABELS, LABEL_NAMES, ROLE_LABELS, label_files

FOUND = f"{RESULTS}/conversations/found"
REFERENCE = f"{RESULTS}/conversations/reference"
LINK_MODEL = f"{RESULTS}/conversations/model"
CHAT_WORDS = words_of("chat")

# LABELS is the folder that is read, LABEL_FILES stands for its files in a job's settings, and a rule that reads
# it has LABEL_INPUT among its inputs, since the simulated world's labels have to be made first.
LABEL_FILES = fingerprints(or_stop(label_files, LABELS_FOLDER, LABEL_NAMES))
GROUPING_FILES, ROLE_FILES = (
    fingerprints(label_files(LABELS_FOLDER, names)) for names in (GROUPING_LABELS, ROLE_LABELS)
)
LABEL_INPUT = [SIMULATED_LABELS] if SETTINGS.simulated and not GROUPING_FILES + ROLE_FILES else []
LABELS = SIMULATED_LABELS if LABEL_INPUT else str(LABELS_FOLDER) if GROUPING_FILES + ROLE_FILES else None
LEARNS = bool(LABEL_INPUT or GROUPING_FILES)

TARGETS["conversations"] = [
    f"{RESULTS}/tables/conversations.csv",
    *published("grouping"),
    *published("freshness"),
    f"{RESULTS}/status/conversations.json",
]


rule conversations:
    input:
        required("conversations"),


use rule stage as match_labels with:
    input:
        job=job_file("conversations:match_labels"),
        chat=CHAT,
        messages=MESSAGES,
        labels=LABEL_INPUT,
    output:
        reference=directory(REFERENCE),
    pathvars:
        job="match_labels",
    priority: 1
    resources:
        mem_mb=scaled(600, 100),
        runtime=scaled(2, 0.1),
    params:
        settings=settings(folder=LABELS, files=GROUPING_FILES, seed=SETTINGS.seed),


use rule stage as learn_links with:
    input:
        job=job_file("conversations:learn_links"),
        chat=CHAT,
        messages=MESSAGES,
        words=CHAT_WORDS,
        reference=REFERENCE,
    output:
        model=directory(LINK_MODEL),
    pathvars:
        job="learn_links",
    priority: 1
    threads: up_to(2)
    resources:
        mem_mb=scaled(3500, 200),
        runtime=scaled(10, 0.2),
    params:
        settings=settings(conversations=grouping_settings("notices"), seed=SETTINGS.seed),


use rule stage as group_best with:
    input:
        job=job_file("conversations:group_best"),
        chat=CHAT,
        messages=MESSAGES,
        words=CHAT_WORDS,
        model=LINK_MODEL if LEARNS else [],
    output:
        grouped=directory(f"{RESULTS}/conversations/best"),
    pathvars:
        job="group_best",
    priority: 1
    threads: up_to(4) if LEARNS else 1
    resources:
        mem_mb=scaled(1500, 250),
        runtime=scaled(5, 15 if LEARNS else 2),
    params:
        settings=settings(conversations=grouping_settings("notices")),


use rule stage as group_paper with:
    input:
        job=job_file("conversations:group_paper"),
        chat=CHAT,
        messages=MESSAGES,
        best=rules.group_best.output.grouped,
    output:
        found=directory(FOUND),
        table=f"{RESULTS}/tables/conversations.csv",
    pathvars:
        job="group_paper",
    priority: 1
    resources:
        mem_mb=scaled(700, 350),
        runtime=scaled(2, 0.8),
    params:
        settings=settings(conversations=grouping_settings("freshness")),


use rule stage as judge_grouping with:
    input:
        job=job_file("conversations:judge_grouping"),
        chat=CHAT,
        messages=MESSAGES,
        found=FOUND,
        reference=REFERENCE,
    output:
        table=f"{RESULTS}/tables/grouping.csv",
        latex=f"{RESULTS}/tables/grouping.tex",
        sweep=f"{RESULTS}/tables/freshness.csv",
        sweep_latex=f"{RESULTS}/tables/freshness.tex",
        status=f"{RESULTS}/status/conversations.json",
    pathvars:
        job="judge_grouping",
    resources:
        mem_mb=scaled(500, 400),
        runtime=scaled(3, 1),
    params:
        settings=settings(conversations=grouping_settings("freshness", "miss_cost")),
