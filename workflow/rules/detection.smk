# Needs the corpus arrays. Splits, groups, trains, scores and evaluates: detection and forensics.

from worldchat.detection.models.specs import batch_of, by_preference, kind_named, specs_of, tokenisers_of
from worldchat.planning.division import bundle_grids

SPLIT = str(FOLDER.split)
DRAWN = f"{RESULTS}/status/figures.drawn"
MODELS = or_stop(specs_of, SETTINGS)
LEAD = (by_preference(MODELS) or MODELS)[0]["name"]
BATCHES = {
    batch_of(spec): [other for other in MODELS if batch_of(other) == batch_of(spec)] for spec in MODELS
}
BUNDLES = {
    grid: bundle
    for task in ("detection", "forensics")
    for grid, bundle in bundle_grids(FOLDER, grid_names(SETTINGS, task), INPUT_MB).items()
}
MODEL_WORDS = [words_of(tokeniser) for tokeniser in tokenisers_of(MODELS)]
# A module that is missing or does not parse stops the run before any job.
for name in [SETTINGS.text.tokeniser, *tokenisers_of(MODELS), *(spec["kind"] for spec in MODELS)]:
    if is_own(name):
        or_stop(digest_of, name)


wildcard_constraints:
    bundle="(detection|forensics)-[^/]+",
    batch="[^/]+",
    part="[0-9a-f]+",


checkpoint split:
    input:
        job=job_file("detection:split"),
        chat=CHAT,
        messages=MESSAGES,
        events=EVENT_ARRAYS,
        words=MODEL_WORDS,
    output:
        split=SPLIT,
        parts=FOLDER.parts_file,
    log:
        LOG,
    benchmark:
        BENCHMARK
    pathvars:
        job="split",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(500, 40),
        runtime=scaled(1, 0.1),
    params:
        command=command,
        settings=settings(
            split=SETTINGS.split,
            timezone=SETTINGS.input.timezone,
            parts=SETTINGS.parts,
            tokenisers=tokenisers_of(MODELS),
            slow=any(not kind_named(spec["kind"]).quick for spec in MODELS),
        ),
    shell:
        "{params.command} {log:q}"


# The next four read only some rows of the corpus. So its date does not count, and their files under jobs/ hold digests
# of those rows: an added day reruns only the jobs that would see it.
use rule stage as group with:
    input:
        job=job_file("detection:group", reads=reads_part),
        corpus=[ancient(SPLIT), ancient(MESSAGES)],
    output:
        groups=directory(FOLDER.groups("{bundle}", "{part}")),
    pathvars:
        job="group/{bundle}/{part}",
    resources:
        mem_mb=per_part(200, 300),
        runtime=scaled(2, 0),


use rule stage as train_shared with:
    input:
        job=job_file("detection:train_shared", reads=reads_training_side),
        corpus=corpus_of,
        encoder=model_encoder,
    output:
        models=directory(FOLDER.shared_models("{batch}")),
    pathvars:
        job="train_shared/{batch}",
    # Every grid waits for it.
    priority: 1
    resources:
        mem_mb=scaled(1000, 50),
        runtime=scaled(5, 0.5),
    params:
        settings=settings(models=specs, activities=SETTINGS.logged_activities),


use rule stage as train with:
    input:
        job=job_file("detection:train", reads=reads_training_side),
        corpus=corpus_of,
        roles=model_roles,
        encoder=model_encoder,
        shared=shared_models,
    output:
        models=directory(FOLDER.models("{bundle}", "{batch}")),
    pathvars:
        job="train/{bundle}/{batch}",
    resources:
        mem_mb=by_batch(scaled(700, 20), scaled(700, 350)),
        runtime=by_batch(scaled(1, 0.1), scaled(5, 1.5)),
    params:
        settings=settings(models=specs, activities=SETTINGS.logged_activities),


use rule stage as score with:
    input:
        job=job_file("detection:score", reads=reads_part),
        corpus=corpus_of,
        groups=FOLDER.groups("{bundle}", "{part}"),
        models=FOLDER.models("{bundle}", "{batch}"),
        roles=model_roles,
        encoder=model_encoder,
    output:
        scores=directory(FOLDER.scores("{bundle}", "{batch}", "{part}")),
    pathvars:
        job="score/{bundle}/{batch}/{part}",
    resources:
        mem_mb=by_batch(per_part(300, 200), per_part(500, 350)),
        runtime=by_batch(per_part(1, 0.1), per_part(5, 1.5)),
    params:
        settings=settings(models=lambda wildcards: [spec["name"] for spec in specs(wildcards)]),


use rule stage as evaluate with:
    input:
        job=job_file("detection:evaluate"),
        split=SPLIT,
        messages=MESSAGES,
        events=EVENT_ARRAYS,
        groups=groups_of_parts,
        models=[FOLDER.models("{bundle}", batch) for batch in BATCHES],
        scores=scores_of_parts,
        words=MODEL_WORDS,
        roles=model_roles,
    output:
        evaluation=FOLDER.evaluation("{bundle}"),
    pathvars:
        job="evaluate/{bundle}",
    resources:
        mem_mb=per_part(300, 400, rest=20),
        runtime=scaled(1, 0.2),
    params:
        settings=settings(
            models=MODELS,
            tokenisers=tokenisers_of(MODELS),
            activities=SETTINGS.logged_activities,
            false_alarms_per_day=lambda wildcards: (
                SETTINGS.detection.false_alarms_per_day if wildcards.bundle.startswith("detection") else []
            ),
            seed=SETTINGS.seed,
        ),


# What the tables and the figures show. Either target has both tasks', since some tables span them.
SHOWN = {
    "grids": {task: grid_names(SETTINGS, task) for task in ("detection", "forensics")},
    "roc": {
        "detection": SETTINGS.detection.roc_grid,
        "forensics": SETTINGS.forensics.roc_span and {"span": SETTINGS.forensics.roc_span},
    },
    "sweeps": {model.name: model.variants for model in SETTINGS.models},
}


use rule stage as draw with:
    input:
        job=job_file("detection_tables:draw"),
        evaluations=evaluations("detection") + evaluations("forensics"),
        events=EVENT_ARRAYS,
    output:
        drawn=DRAWN,
    pathvars:
        job="draw",
    # No job waits for it, since the report draws its own.
    priority: -1
    localrule: True
    resources:
        mem_mb=scaled(500, 10),
        runtime=scaled(2, 0),
    params:
        settings=settings(**SHOWN),


use rule stage as tabulate with:
    input:
        job=job_file("detection_tables:tabulate"),
        evaluations=evaluations("detection") + evaluations("forensics"),
        split=SPLIT,
        chat=CHAT,
        messages=MESSAGES,
        events=EVENT_ARRAYS,
    output:
        **task_tables("detection"),
        **task_tables("forensics"),
        split=published("split"),
        split_status=FOLDER.status_file("split"),
        detection_alarms=FOLDER.table_file("detection_alarms"),
        forensics_precision=published("forensics_precision"),
        comparisons=FOLDER.table_file("comparisons"),
        sensitivity=FOLDER.table_file("sensitivity"),
        errors=FOLDER.table_file("errors"),
    pathvars:
        job="tabulate",
    localrule: True
    resources:
        mem_mb=scaled(600, 30),
        runtime=scaled(2, 0.1),
    params:
        settings=settings(lead=LEAD, activities=SETTINGS.logged_activities, **SHOWN),


TARGETS["split"] = [rules.tabulate.output.split_status]
TARGETS["detection"] = [*rules.tabulate.output, DRAWN]
TARGETS["forensics"] = [*TARGETS["detection"]]


rule detection:
    input:
        required("detection"),


rule forensics:
    input:
        required("forensics"),
