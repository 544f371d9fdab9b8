# Needs the corpus arrays. Splits, groups, trains, scores and evaluates: detection and forensics.

from worldchat.detection.models.specs import kind_named
from worldchat.detection.models.specs import batch_of, by_preference, specs_of, tokenisers_of

SPLIT = str(FOLDER.split)
MODELS = or_stop(specs_of, SETTINGS)
LEAD = (by_preference(MODELS) or MODELS)[0]["name"]
BATCHES = {
    batch_of(spec): [other for other in MODELS if batch_of(other) == batch_of(spec)] for spec in MODELS
}
MODEL_WORDS = [words_of(tokeniser) for tokeniser in tokenisers_of(MODELS)]
# A module that is missing or does not parse stops the run before any job.
for name in [SETTINGS.text.tokeniser, *tokenisers_of(MODELS), *(spec["kind"] for spec in MODELS)]:
    if is_own(name):
        or_stop(digest_of, name)


wildcard_constraints:
    grid="(detection|forensics)-[^/]+",
    batch="[^/]+",
    part="[0-9a-f]+",


checkpoint split:
    input:
        ticket=ticket(
            "detection:split",
            split=SETTINGS.split,
            timezone=SETTINGS.input.timezone,
            parts=SETTINGS.parts,
            tokenisers=tokenisers_of(MODELS),
            slow=any(not kind_named(spec["kind"]).quick for spec in MODELS),
        ),
        messages=MESSAGES,
        events=EVENT_ARRAYS,
        words=MODEL_WORDS,
    output:
        split=SPLIT,
        parts=FOLDER.parts_file,
    log:
        f"{RESULTS}/logs/split.log",
    conda:
        ENVIRONMENT
    threads: up_to(2)
    resources:
        mem_mb=grows(500, 40),
        runtime=grows(1, 0.1),
    params:
        files=named_files,
    shell:
        STAGE


# The next four read only some rows of the corpus. So it is not among their inputs, and their tickets hold digests
# of those rows: an added day reruns only the jobs that would see it.
rule group:
    input:
        ticket=ticket("detection:group", reads=reads_part),
    output:
        groups=directory(FOLDER.groups("{grid}", "{part}")),
    log:
        f"{RESULTS}/logs/group/{{grid}}/{{part}}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=per_part(200, 300),
        runtime=grows(2, 0),
    params:
        files=named_files,
    shell:
        STAGE


rule train_shared:
    input:
        ticket=ticket(
            "detection:train_shared",
            reads=reads_training_side,
            models=specs,
            activities=SETTINGS.logged_activities,
        ),
        encoder=model_encoder,
    output:
        models=directory(FOLDER.shared_models("{batch}")),
    log:
        f"{RESULTS}/logs/train/shared/{{batch}}.log",
    # Every grid waits for it.
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(1000, 50),
        runtime=grows(5, 0.5),
    params:
        files=named_files,
    shell:
        STAGE


rule train:
    input:
        ticket=ticket(
            "detection:train",
            reads=reads_training_side,
            models=specs,
            activities=SETTINGS.logged_activities,
        ),
        roles=model_roles,
        encoder=model_encoder,
        logs=whole_logs,
        shared=shared_models,
    output:
        models=directory(FOLDER.models("{grid}", "{batch}")),
    log:
        f"{RESULTS}/logs/train/{{grid}}/{{batch}}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=by_batch(grows(700, 20), grows(700, 350)),
        runtime=by_batch(grows(1, 0.1), grows(3, 1.5)),
    params:
        files=named_files,
    shell:
        STAGE


rule score:
    input:
        ticket=ticket(
            "detection:score",
            reads=reads_part,
            models=lambda wildcards: [spec["name"] for spec in specs(wildcards)],
        ),
        groups=FOLDER.groups("{grid}", "{part}"),
        models=FOLDER.models("{grid}", "{batch}"),
        roles=model_roles,
        encoder=model_encoder,
    output:
        scores=directory(FOLDER.scores("{grid}", "{batch}", "{part}")),
    log:
        f"{RESULTS}/logs/score/{{grid}}/{{batch}}/{{part}}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=by_batch(per_part(300, 200), per_part(500, 350)),
        runtime=by_batch(per_part(1, 0.1), per_part(3, 1.5)),
    params:
        files=named_files,
    shell:
        STAGE


rule evaluate:
    input:
        ticket=ticket(
            "detection:evaluate",
            models=MODELS,
            tokenisers=tokenisers_of(MODELS),
            activities=SETTINGS.logged_activities,
            false_alarms_per_day=lambda wildcards: (
                SETTINGS.detection.false_alarms_per_day if wildcards.grid.startswith("detection") else []
            ),
            seed=SETTINGS.seed,
        ),
        split=SPLIT,
        messages=MESSAGES,
        events=EVENT_ARRAYS,
        groups=groups_of_parts,
        models=[FOLDER.models("{grid}", batch) for batch in BATCHES],
        scores=scores_of_parts,
        words=MODEL_WORDS,
        roles=model_roles,
    output:
        evaluation=FOLDER.evaluation("{grid}"),
    log:
        f"{RESULTS}/logs/evaluate/{{grid}}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=per_part(300, 400, rest=20),
        runtime=grows(1, 0.2),
    params:
        files=named_files,
    shell:
        STAGE


rule data_summary:
    input:
        ticket=ticket("detection_tables:describe_split", activities=SETTINGS.logged_activities),
        split=SPLIT,
        messages=MESSAGES,
        events=EVENT_ARRAYS,
    output:
        table=published("split"),
        figure=figure("party_sizes"),
        status=f"{RESULTS}/status/split.json",
    log:
        f"{RESULTS}/logs/data_summary.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(400, 30),
        runtime=grows(2, 0),
    params:
        files=named_files,
    shell:
        STAGE


rule detection_tables:
    input:
        ticket=ticket(
            "detection_tables:tabulate",
            "detection",
            task="detection",
            lead=LEAD,
            grids=grid_names(SETTINGS, "detection"),
        ),
        evaluations=evaluations("detection"),
        split=SPLIT,
        chat=CHAT,
    output:
        **task_tables("detection"),
        aucs=published("detection_auc"),
        alarms=f"{RESULTS}/tables/detection_alarms.csv",
    log:
        f"{RESULTS}/logs/detection_tables.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(600, 30),
        runtime=grows(2, 0.1),
    params:
        files=named_files,
    shell:
        STAGE


rule forensics_tables:
    input:
        ticket=ticket(
            "detection_tables:tabulate",
            "forensics",
            task="forensics",
            lead=LEAD,
            grids=grid_names(SETTINGS, "forensics"),
        ),
        evaluations=evaluations("forensics"),
        split=SPLIT,
        chat=CHAT,
    output:
        **task_tables("forensics"),
        aucs=published("forensics_auc"),
        precision=published("forensics_precision"),
    log:
        f"{RESULTS}/logs/forensics_tables.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(600, 30),
        runtime=grows(2, 0.1),
    params:
        files=named_files,
    shell:
        STAGE


rule comparisons:
    input:
        ticket=ticket(
            "detection_tables:compare",
            grids=grid_names(SETTINGS, "detection") + grid_names(SETTINGS, "forensics"),
        ),
        evaluations=compared,
    output:
        table=FOLDER.table_file("comparisons"),
    log:
        f"{RESULTS}/logs/comparisons.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(300, 0),
        runtime=grows(1, 0),
    params:
        files=named_files,
    shell:
        STAGE


rule roc_figure:
    input:
        ticket=ticket(
            "detection_tables:roc_figure", grids=lambda wildcards: grid_names(SETTINGS, wildcards.task)
        ),
        evaluations=lambda wildcards: evaluations(wildcards.task),
    output:
        figure=figure("{task,detection|forensics}_roc"),
    log:
        f"{RESULTS}/logs/roc_figure/{{task}}.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(400, 0),
        runtime=grows(2, 0),
    params:
        files=named_files,
    shell:
        STAGE


TARGETS["split"] = [*rules.data_summary.output]
TARGETS["detection"] = [*TARGETS["split"], *rules.detection_tables.output, *figure("detection_roc")]
TARGETS["forensics"] = [*TARGETS["split"], *rules.forensics_tables.output, *figure("forensics_roc")]
for task in ("detection", "forensics"):
    TARGETS[task] += rules.comparisons.output


rule detection:
    input:
        required("detection"),


rule forensics:
    input:
        required("forensics"),
