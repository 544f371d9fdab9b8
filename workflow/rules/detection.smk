# Needs the corpus arrays. Splits, groups, trains, scores and evaluates: detection and forensics.

from worldchat.corpus.grid_names import grid_names
from worldchat.detection.models.specs import by_preference
from worldchat.detection.models.specs import batch_of, specs_of, tokenisers_of

SPLIT = f"{RESULTS}/split/split.json"
MODELS = or_stop(specs_of, SETTINGS)
LEAD = (by_preference(MODELS) or MODELS)[0]["name"]
BATCHES = {
    batch_of(spec): [other for other in MODELS if batch_of(other) == batch_of(spec)] for spec in MODELS
}


wildcard_constraints:
    grid="(detection|forensics)-[^/]+",
    batch="[^/]+",


def specs(wildcards):
    """The models of the job's batch, or all of them."""
    return BATCHES[wildcards.batch] if "batch" in wildcards.keys() else MODELS


def model_words(wildcards):
    return [words_of(tokeniser) for tokeniser in tokenisers_of(specs(wildcards))]


def model_roles(wildcards):
    return [ROLES] if any(spec.get("by_role") for spec in specs(wildcards)) else []


def by_batch(quick, learnt):
    return lambda wildcards, attempt: (quick if wildcards.batch == "quick" else learnt)(wildcards, attempt)


def evaluations(task):
    return [f"{RESULTS}/evaluations/{grid}.json" for grid in grid_names(SETTINGS, task)]


def task_tables(task):
    details = {
        detail: f"{RESULTS}/tables/{task}_{detail}.csv" for detail in ("roc", "words", "hits", "hit_messages")
    }
    return {"table": f"{RESULTS}/tables/{task}.csv", **details, "status": f"{RESULTS}/status/{task}.json"}


rule split:
    input:
        ticket=ticket("detection.split", split=SETTINGS.split, timezone=SETTINGS.input.timezone),
        messages=MESSAGES,
        events=EVENT_ARRAYS,
    output:
        split=SPLIT,
    log:
        f"{RESULTS}/logs/split.log",
    benchmark:
        f"{RESULTS}/benchmarks/split.tsv"
    localrule: True
    resources:
        mem_mb=grows(200, 20),
        runtime=grows(1, 0),
    params:
        files=named_files,
    shell:
        STAGE


rule group:
    input:
        ticket=ticket("detection.group"),
        split=SPLIT,
        messages=MESSAGES,
    output:
        groups=directory(f"{RESULTS}/groups/{{grid}}"),
    log:
        f"{RESULTS}/logs/group/{{grid}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/group/{{grid}}.tsv"
    resources:
        mem_mb=grows(200, 300),
        runtime=grows(1, 0.1),
    params:
        files=named_files,
    shell:
        STAGE


rule train:
    input:
        ticket=ticket("detection.train", models=specs, activities=SETTINGS.activities),
        split=SPLIT,
        messages=MESSAGES,
        events=EVENT_ARRAYS,
        words=model_words,
        roles=model_roles,
    output:
        models=directory(f"{RESULTS}/models/{{grid}}/{{batch}}"),
    log:
        f"{RESULTS}/logs/train/{{grid}}/{{batch}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/train/{{grid}}/{{batch}}.tsv"
    resources:
        mem_mb=by_batch(grows(300, 400), grows(700, 350)),
        runtime=by_batch(grows(1, 0.1), grows(3, 1.5)),
    params:
        files=named_files,
    shell:
        STAGE


rule score:
    input:
        ticket=ticket(
            "detection.score", models=lambda wildcards: [spec["name"] for spec in specs(wildcards)]
        ),
        split=SPLIT,
        messages=MESSAGES,
        groups=f"{RESULTS}/groups/{{grid}}",
        models=f"{RESULTS}/models/{{grid}}/{{batch}}",
        words=model_words,
        roles=model_roles,
    output:
        scores=directory(f"{RESULTS}/scores/{{grid}}/{{batch}}"),
    log:
        f"{RESULTS}/logs/score/{{grid}}/{{batch}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/score/{{grid}}/{{batch}}.tsv"
    resources:
        mem_mb=by_batch(grows(300, 200), grows(500, 350)),
        runtime=by_batch(grows(1, 0.1), grows(3, 1.5)),
    params:
        files=named_files,
    shell:
        STAGE


rule evaluate:
    input:
        ticket=ticket(
            "detection.evaluate",
            models=MODELS,
            activities=SETTINGS.activities,
            false_alarms_per_day=lambda wildcards: (
                SETTINGS.detection.false_alarms_per_day if wildcards.grid.startswith("detection") else []
            ),
            seed=SETTINGS.seed,
        ),
        split=SPLIT,
        messages=MESSAGES,
        events=EVENT_ARRAYS,
        groups=f"{RESULTS}/groups/{{grid}}",
        models=[f"{RESULTS}/models/{{grid}}/{batch}" for batch in BATCHES],
        scores=[f"{RESULTS}/scores/{{grid}}/{batch}" for batch in BATCHES],
        words=model_words,
        roles=model_roles,
    output:
        evaluation=f"{RESULTS}/evaluations/{{grid}}.json",
    log:
        f"{RESULTS}/logs/evaluate/{{grid}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/evaluate/{{grid}}.tsv"
    resources:
        mem_mb=grows(300, 400),
        runtime=grows(1, 0.2),
    params:
        files=named_files,
    shell:
        STAGE


rule data_summary:
    input:
        ticket=ticket("detection.data_summary", activities=SETTINGS.activities),
        split=SPLIT,
        messages=MESSAGES,
        events=EVENT_ARRAYS,
    output:
        table=published("split"),
        figure=figure("party_sizes"),
        status=f"{RESULTS}/status/split.json",
    log:
        f"{RESULTS}/logs/data_summary.log",
    benchmark:
        f"{RESULTS}/benchmarks/data_summary.tsv"
    localrule: True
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
            "detection.tables",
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
    benchmark:
        f"{RESULTS}/benchmarks/detection_tables.tsv"
    localrule: True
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
            "detection.tables",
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
    benchmark:
        f"{RESULTS}/benchmarks/forensics_tables.tsv"
    localrule: True
    resources:
        mem_mb=grows(600, 30),
        runtime=grows(2, 0.1),
    params:
        files=named_files,
    shell:
        STAGE


rule roc_figure:
    input:
        ticket=ticket("detection.roc_figure", grids=lambda wildcards: grid_names(SETTINGS, wildcards.task)),
        evaluations=lambda wildcards: evaluations(wildcards.task),
    output:
        figure=figure("{task,detection|forensics}_roc"),
    log:
        f"{RESULTS}/logs/roc_figure/{{task}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/roc_figure/{{task}}.tsv"
    localrule: True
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


rule detection:
    input:
        required("detection"),


rule forensics:
    input:
        required("forensics"),
