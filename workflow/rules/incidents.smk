# Needs the corpus arrays. Lists what happened: by description, unasked, and by the models that learnt from events.

INCIDENT_GRIDS = grid_names(SETTINGS, "detection")
# Activities without example lines take the preferred model's scores, on the first grid or the first without squares.
UNDESCRIBED = [own for own in SETTINGS.logged_activities if own["name"] not in SETTINGS.descriptions]
INCIDENT_MODELS = [spec for spec in by_preference(MODELS) if spec["kind"] != "described"][:1]
SCORED_GRIDS = [*dict.fromkeys(INCIDENT_GRIDS[:1] + [grid for grid in INCIDENT_GRIDS if "x" not in grid][:1])]


rule learn_descriptions:
    input:
        ticket=ticket(
            "incidents:learn",
            lines=SETTINGS.descriptions,
            split=SETTINGS.split,
            timezone=SETTINGS.input.timezone,
            tokenisers=["chat"],
        ),
        chat=CHAT,
        messages=MESSAGES,
        words=words_of("chat"),
        encoder=[ENCODER],
    output:
        descriptions=directory(FOLDER.descriptions),
    log:
        f"{RESULTS}/logs/incidents/learn_descriptions.log",
    conda:
        ENVIRONMENT
    threads: up_to(2)
    resources:
        mem_mb=grows(1200, 20),
        runtime=grows(10, 0.1),
    params:
        files=named_files,
    shell:
        STAGE


rule find_described:
    input:
        ticket=ticket("incidents:described", grids=INCIDENT_GRIDS, tokenisers=["chat"]),
        chat=CHAT,
        messages=MESSAGES,
        words=words_of("chat"),
        encoder=[ENCODER],
        descriptions=FOLDER.descriptions,
    output:
        found=FOLDER.incidents("described"),
    log:
        f"{RESULTS}/logs/incidents/find_described.log",
    conda:
        ENVIRONMENT
    threads: up_to(2)
    resources:
        mem_mb=grows(1200, 20),
        runtime=grows(15, 1),
    params:
        files=named_files,
    shell:
        STAGE


rule find_unusual:
    input:
        ticket=ticket("incidents:unusual", grids=INCIDENT_GRIDS, tokenisers=["chat"]),
        chat=CHAT,
        messages=MESSAGES,
        words=words_of("chat"),
    output:
        found=FOLDER.incidents("unusual"),
    log:
        f"{RESULTS}/logs/incidents/find_unusual.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(900, 20),
        runtime=grows(2, 0.5),
    params:
        files=named_files,
    shell:
        STAGE


rule find_trained:
    input:
        ticket=ticket(
            "incidents:trained",
            grids=SCORED_GRIDS,
            models=INCIDENT_MODELS,
            activities=UNDESCRIBED,
            tokenisers=tokenisers_of(INCIDENT_MODELS),
        ),
        split=SPLIT,
        messages=MESSAGES,
        events=EVENT_ARRAYS,
        words=[words_of(tokeniser) for tokeniser in tokenisers_of(INCIDENT_MODELS)],
        scores=incident_scores,
    output:
        found=FOLDER.incidents("trained"),
    log:
        f"{RESULTS}/logs/incidents/find_trained.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(700, 100),
        runtime=grows(2, 0.1),
    params:
        files=named_files,
    shell:
        STAGE


rule list_incidents:
    input:
        ticket=ticket(
            "incidents:table",
            activities=[own.name for own in SETTINGS.activities],
            timezone=SETTINGS.input.timezone,
        ),
        chat=CHAT,
        found=[
            *rules.find_unusual.output,
            *(rules.find_described.output if SETTINGS.descriptions else []),
            *(rules.find_trained.output if UNDESCRIBED and INCIDENT_MODELS and SCORED_GRIDS else []),
        ],
    output:
        table=FOLDER.table_file("incidents"),
        status=FOLDER.status_file("incidents"),
    log:
        f"{RESULTS}/logs/incidents/list_incidents.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(300, 0),
        runtime=grows(1, 0.1),
    params:
        files=named_files,
    shell:
        STAGE


TARGETS["incidents"] = [*rules.list_incidents.output]


rule incidents:
    input:
        required("incidents"),
