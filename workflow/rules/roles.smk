# Needs the found conversations, and any labels. Makes activities, roles and a labelling sheet.

from worldchat.roles.sheets.folder import Sheets

ROLES = f"{RESULTS}/roles/assigned"
ROLE_EXAMPLES = f"{RESULTS}/roles/examples"
ROLE_MODEL = f"{RESULTS}/roles/model"
ROLE_ENCODER = [ENCODER] if SETTINGS.text.encoder else []
SHEETS = Sheets(LABELS_FOLDER, FOLDER.sheets)

JUDGED_TABLES = {
    name: f"{RESULTS}/tables/{name}.csv"
    for name in ("labelling", "predictions", "labelling_tests", "confusion")
}
LABELLING_LATEX = {
    name: f"{RESULTS}/tables/{name}.tex"
    for name in ("activity_shares", "role_shares", "activity_methods", "role_methods", "labelling")
}
TARGETS["roles"] = [
    *(f"{RESULTS}/tables/{name}.csv" for name in ("roles", "label_shares")),
    *JUDGED_TABLES.values(),
    *LABELLING_LATEX.values(),
    *figure("activity_confusion"),
    *figure("role_confusion"),
    f"{RESULTS}/status/roles.json",
]


rule roles:
    input:
        required("roles"),


rule gather_labels:
    input:
        ticket=ticket(
            "roles:gather_labels",
            folder=LABELS,
            files=ROLE_FILES,
            sheets=filled_sheets,
            players=SETTINGS.input.model_dump(mode="json", include={"aliases", "pseudonymise"}),
            taxonomy=SETTINGS.roles.taxonomy,
        ),
        chat=CHAT,
        messages=MESSAGES,
        reference=REFERENCE,
        labels=LABEL_INPUT,
    output:
        examples=directory(ROLE_EXAMPLES),
        spellings=f"{RESULTS}/roles/spellings.json",
    log:
        f"{RESULTS}/logs/roles/labels.log",
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(500, 50),
        runtime=grows(2, 0.1),
    params:
        files=named_files,
    shell:
        STAGE


rule learn_roles:
    input:
        ticket=ticket(
            "roles:learn_roles",
            taxonomy=SETTINGS.roles.taxonomy,
            folds=SETTINGS.roles.folds,
            encoder=SETTINGS.text.encoder,
            seed=SETTINGS.seed,
        ),
        chat=CHAT,
        messages=MESSAGES,
        examples=ROLE_EXAMPLES,
        encoder=ROLE_ENCODER,
    output:
        model=directory(ROLE_MODEL),
        validation=directory(f"{RESULTS}/roles/validation"),
        basis=f"{RESULTS}/roles/standing.json",
    log:
        f"{RESULTS}/logs/roles/learn.log",
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(1200, 50),
        runtime=grows(10, 0.2),
    params:
        files=named_files,
    shell:
        STAGE


rule assign_roles:
    input:
        ticket=ticket("roles:assign_roles"),
        chat=CHAT,
        messages=MESSAGES,
        words=CHAT_WORDS,
        found=FOUND,
        model=ROLE_MODEL,
        basis=rules.learn_roles.output.basis,
        encoder=ROLE_ENCODER,
    output:
        assigned=directory(ROLES),
        worth=directory(f"{RESULTS}/roles/worth"),
        table=f"{RESULTS}/tables/roles.csv",
    log:
        f"{RESULTS}/logs/roles/assign.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(700, 400),
        runtime=grows(3, 2),
    params:
        files=named_files,
    shell:
        STAGE


rule write_sheet:
    input:
        ticket=ticket(
            "roles:write_sheet",
            size=SETTINGS.roles.sheet_size,
            seed=SETTINGS.seed,
            labels=str(LABELS_FOLDER),
            folder=str(SHEETS.folder),
        ),
        chat=CHAT,
        messages=MESSAGES,
        found=FOUND,
        examples=ROLE_EXAMPLES,
        model=ROLE_MODEL,
        assigned=ROLES,
        worth=rules.assign_roles.output.worth,
    output:
        note=f"{RESULTS}/roles/sheet.json",
    log:
        f"{RESULTS}/logs/roles/sheet.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(400, 200),
        runtime=grows(2, 0.2),
    params:
        files=named_files,
    shell:
        STAGE


rule judge_labelling:
    input:
        ticket=ticket(
            "roles:judge_labelling",
            paper=SETTINGS.roles.paper,
            miss_cost=SETTINGS.conversations.miss_cost,
            seed=SETTINGS.seed,
        ),
        chat=CHAT,
        messages=MESSAGES,
        found=FOUND,
        examples=ROLE_EXAMPLES,
        spellings=rules.gather_labels.output.spellings,
        model=ROLE_MODEL,
        validation=rules.learn_roles.output.validation,
        encoder=ROLE_ENCODER,
    output:
        **JUDGED_TABLES,
    log:
        f"{RESULTS}/logs/roles/judge.log",
    priority: 1
    conda:
        ENVIRONMENT
    threads: up_to(2)
    resources:
        mem_mb=grows(3500, 100),
        runtime=grows(20, 0.2),
    params:
        files=named_files,
    shell:
        STAGE


rule summarise_roles:
    input:
        ticket=ticket("roles:summarise_roles"),
        examples=ROLE_EXAMPLES,
        assigned=ROLES,
        sheet=rules.write_sheet.output.note,
        labelling=JUDGED_TABLES["labelling"],
        confusion=JUDGED_TABLES["confusion"],
    output:
        **LABELLING_LATEX,
        shares=f"{RESULTS}/tables/label_shares.csv",
        activity_figure=figure("activity_confusion"),
        role_figure=figure("role_confusion"),
        status=f"{RESULTS}/status/roles.json",
    log:
        f"{RESULTS}/logs/roles/summarise.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(500, 0),
        runtime=grows(2, 0),
    params:
        files=named_files,
    shell:
        STAGE
