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
    f"{RESULTS}/status/roles.json",
]


rule roles:
    input:
        required("roles"),


use rule stage as gather_labels with:
    input:
        job=job_file("roles:gather_labels"),
        chat=CHAT,
        messages=MESSAGES,
        reference=REFERENCE,
        labels=LABEL_INPUT,
    output:
        examples=directory(ROLE_EXAMPLES),
        spellings=f"{RESULTS}/roles/spellings.json",
    pathvars:
        job="gather_labels",
    priority: 1
    resources:
        mem_mb=scaled(500, 50),
        runtime=scaled(2, 0.1),
    params:
        settings=settings(
            folder=LABELS,
            files=ROLE_FILES,
            sheets=filled_sheets,
            players=SETTINGS.input.model_dump(mode="json", include={"aliases", "pseudonymise"}),
            taxonomy=SETTINGS.roles.taxonomy,
        ),


use rule stage as learn_roles with:
    input:
        job=job_file("roles:learn_roles"),
        chat=CHAT,
        messages=MESSAGES,
        examples=ROLE_EXAMPLES,
        encoder=ROLE_ENCODER,
    output:
        model=directory(ROLE_MODEL),
        validation=directory(f"{RESULTS}/roles/validation"),
        basis=f"{RESULTS}/roles/standing.json",
    pathvars:
        job="learn_roles",
    priority: 1
    resources:
        mem_mb=scaled(1200, 50),
        runtime=scaled(10, 0.2),
    params:
        settings=settings(
            taxonomy=SETTINGS.roles.taxonomy,
            folds=SETTINGS.roles.folds,
            encoder=SETTINGS.text.encoder,
            seed=SETTINGS.seed,
        ),


use rule stage as assign_roles with:
    input:
        job=job_file("roles:assign_roles"),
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
    pathvars:
        job="assign_roles",
    resources:
        mem_mb=scaled(700, 400),
        runtime=scaled(3, 2),


use rule stage as judge_labelling with:
    input:
        job=job_file("roles:judge_labelling"),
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
    pathvars:
        job="judge_labelling",
    priority: 1
    threads: up_to(2)
    resources:
        mem_mb=scaled(3500, 100),
        runtime=scaled(20, 0.2),
    params:
        settings=settings(
            paper=SETTINGS.roles.paper, miss_cost=SETTINGS.conversations.miss_cost, seed=SETTINGS.seed
        ),


use rule stage as summarise_roles with:
    input:
        job=job_file("roles:summarise_roles"),
        chat=CHAT,
        messages=MESSAGES,
        found=FOUND,
        examples=ROLE_EXAMPLES,
        model=ROLE_MODEL,
        assigned=ROLES,
        worth=rules.assign_roles.output.worth,
        labelling=JUDGED_TABLES["labelling"],
        confusion=JUDGED_TABLES["confusion"],
    output:
        **LABELLING_LATEX,
        note=FOLDER.sheet_note,
        shares=f"{RESULTS}/tables/label_shares.csv",
        status=f"{RESULTS}/status/roles.json",
    pathvars:
        job="summarise_roles",
    resources:
        mem_mb=scaled(500, 200),
        runtime=scaled(2, 0.2),
    params:
        settings=settings(
            size=SETTINGS.roles.sheet_size,
            seed=SETTINGS.seed,
            labels=str(LABELS_FOLDER),
            folder=str(SHEETS.folder),
        ),
