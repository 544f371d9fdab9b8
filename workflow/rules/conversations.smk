# Needs the chat, and labels if there are any. Makes each model's conversations, and judges them.

from worldchat.config.labels import GROUPING_LABELS, LABEL_NAMES, ROLE_LABELS, label_files

FOUND = f"{RESULTS}/conversations/found"
REFERENCE = f"{RESULTS}/conversations/reference"
LINK_MODEL = f"{RESULTS}/conversations/model"
CHAT_WORDS = words_of("chat")

# LABELS is the folder that is read, LABEL_FILES stands for its files on a ticket, and a rule that reads
# it has LABEL_INPUT among its inputs, since the simulated world's labels have to be made first.
LABELS_FOLDER = SETTINGS.input.labels_folder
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
    *figure("freshness"),
    f"{RESULTS}/status/conversations.json",
]


rule conversations:
    input:
        required("conversations"),


rule match_labels:
    input:
        ticket=ticket("conversations:match_labels", folder=LABELS, files=GROUPING_FILES, seed=SETTINGS.seed),
        chat=CHAT,
        messages=MESSAGES,
        labels=LABEL_INPUT,
    output:
        reference=directory(REFERENCE),
    log:
        f"{RESULTS}/logs/conversations/reference.log",
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(600, 100),
        runtime=grows(2, 0.1),
    params:
        files=named_files,
    shell:
        STAGE


rule group_paper:
    input:
        ticket=ticket("conversations:group_paper", conversations=grouping_settings("freshness")),
        chat=CHAT,
        messages=MESSAGES,
    output:
        grouped=directory(f"{RESULTS}/conversations/paper"),
    log:
        f"{RESULTS}/logs/conversations/paper.log",
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(400, 350),
        runtime=grows(2, 0.5),
    params:
        files=named_files,
    shell:
        STAGE


rule learn_links:
    input:
        ticket=ticket(
            "conversations:learn_links", conversations=grouping_settings("notices"), seed=SETTINGS.seed
        ),
        chat=CHAT,
        messages=MESSAGES,
        words=CHAT_WORDS,
        reference=REFERENCE,
    output:
        model=directory(LINK_MODEL),
    log:
        f"{RESULTS}/logs/conversations/learn.log",
    priority: 1
    conda:
        ENVIRONMENT
    threads: up_to(2)
    resources:
        mem_mb=grows(3500, 200),
        runtime=grows(10, 0.2),
    params:
        files=named_files,
    shell:
        STAGE


rule group_best:
    input:
        ticket=ticket("conversations:group_best", conversations=grouping_settings("notices")),
        chat=CHAT,
        messages=MESSAGES,
        words=CHAT_WORDS,
        model=LINK_MODEL if LEARNS else [],
    output:
        grouped=directory(f"{RESULTS}/conversations/best"),
    log:
        f"{RESULTS}/logs/conversations/best.log",
    priority: 1
    conda:
        ENVIRONMENT
    threads: up_to(4) if LEARNS else 1
    resources:
        mem_mb=grows(1500, 250),
        runtime=grows(5, 15 if LEARNS else 2),
    params:
        files=named_files,
    shell:
        STAGE


rule collect_conversations:
    input:
        ticket=ticket("conversations:collect_conversations"),
        chat=CHAT,
        paper=rules.group_paper.output.grouped,
        best=rules.group_best.output.grouped,
    output:
        found=directory(FOUND),
        table=f"{RESULTS}/tables/conversations.csv",
    log:
        f"{RESULTS}/logs/conversations/collect.log",
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(700, 80),
        runtime=grows(2, 0.3),
    params:
        files=named_files,
    shell:
        STAGE


rule sweep_freshness:
    input:
        ticket=ticket(
            "conversations:sweep_freshness", conversations=grouping_settings("freshness", "miss_cost")
        ),
        chat=CHAT,
        messages=MESSAGES,
        reference=REFERENCE,
    output:
        table=f"{RESULTS}/tables/freshness.csv",
        latex=f"{RESULTS}/tables/freshness.tex",
        figure=figure("freshness"),
    log:
        f"{RESULTS}/logs/conversations/sweep.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(500, 400),
        runtime=grows(3, 1),
    params:
        files=named_files,
    shell:
        STAGE


rule judge_grouping:
    input:
        ticket=ticket("conversations:judge_grouping", miss_cost=SETTINGS.conversations.miss_cost),
        messages=MESSAGES,
        found=FOUND,
        reference=REFERENCE,
    output:
        table=f"{RESULTS}/tables/grouping.csv",
        latex=f"{RESULTS}/tables/grouping.tex",
        status=f"{RESULTS}/status/conversations.json",
    log:
        f"{RESULTS}/logs/conversations/judge.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(400, 120),
        runtime=grows(2, 0.1),
    params:
        files=named_files,
    shell:
        STAGE
