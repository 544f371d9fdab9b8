# Needs the corpus arrays. Lists what happened: by description, unasked, and by the models that learnt from events.
# It also flags single lines, for which it needs the conversations. Verdicts rerun no other task.

from worldchat.config.labels import label_files

INCIDENT_GRIDS = grid_names(SETTINGS, "detection")
# Activities without example lines take the preferred model's scores, on the first grid or the first without squares.
UNDESCRIBED = [own for own in SETTINGS.logged_activities if own["name"] not in SETTINGS.descriptions]
INCIDENT_MODELS = [spec for spec in by_preference(MODELS) if spec["kind"] != "described"][:1]
SCORED_GRIDS = [*dict.fromkeys(INCIDENT_GRIDS[:1] + [grid for grid in INCIDENT_GRIDS if "x" not in grid][:1])]
FLAGGED = {one.name: one.words for one in SETTINGS.activities if one.is_flagged}
FLAGS_BY_SOUND = bool(FLAGGED.keys() & SETTINGS.descriptions.keys())
VERDICT_FILES = fingerprints(or_stop(label_files, LABELS_FOLDER, ("verdicts",)))
VERDICTS = {"labels": str(LABELS_FOLDER), "verdicts": VERDICT_FILES}


use rule stage as learn_descriptions with:
    input:
        job=job_file("incidents:learn", "learn_descriptions"),
        chat=CHAT,
        messages=MESSAGES,
        encoder=[ENCODER],
    output:
        descriptions=directory(FOLDER.descriptions),
    pathvars:
        job="learn_descriptions",
    threads: up_to(2)
    resources:
        mem_mb=scaled(1200, 20),
        runtime=scaled(10, 0.1),
    params:
        settings=settings(lines=SETTINGS.descriptions, **VERDICTS),


use rule stage as find_described with:
    input:
        job=job_file("incidents:described", "find_described"),
        chat=CHAT,
        messages=MESSAGES,
        words=words_of("chat"),
        encoder=[ENCODER],
        descriptions=FOLDER.descriptions,
    output:
        found=FOLDER.incidents("described"),
    pathvars:
        job="find_described",
    threads: up_to(2)
    resources:
        mem_mb=scaled(1200, 20),
        runtime=scaled(15, 1),
    params:
        settings=settings(grids=INCIDENT_GRIDS, tokenisers=["chat"], **VERDICTS),


use rule stage as flag_lines with:
    input:
        job=job_file("incidents:flagged", "flag_lines"),
        chat=CHAT,
        events=EVENTS,
        messages=MESSAGES,
        words=words_of("chat"),
        conversations=FOLDER.found_conversations,
        encoder=[ENCODER] if FLAGS_BY_SOUND else [],
        descriptions=[FOLDER.descriptions] if FLAGS_BY_SOUND else [],
    output:
        flagged=FOLDER.flagged,
    pathvars:
        job="flag_lines",
    threads: up_to(2)
    resources:
        mem_mb=scaled(1200, 100),
        runtime=scaled(15, 1),
    params:
        settings=settings(
            flagged=FLAGGED, described=[*SETTINGS.descriptions], tokenisers=["chat"], **VERDICTS
        ),


use rule stage as find_unusual with:
    input:
        job=job_file("incidents:unusual", "find_unusual"),
        chat=CHAT,
        messages=MESSAGES,
        words=words_of("chat"),
    output:
        found=FOLDER.incidents("unusual"),
    pathvars:
        job="find_unusual",
    resources:
        mem_mb=scaled(900, 20),
        runtime=scaled(2, 0.5),
    params:
        settings=settings(grids=INCIDENT_GRIDS, tokenisers=["chat"]),


use rule stage as find_trained with:
    input:
        job=job_file("incidents:trained", "find_trained"),
        split=SPLIT,
        messages=MESSAGES,
        events=EVENT_ARRAYS,
        words=[words_of(tokeniser) for tokeniser in tokenisers_of(INCIDENT_MODELS)],
        chat=CHAT,
        models=models_of(INCIDENT_MODELS, SCORED_GRIDS),
        evaluations=[FOLDER.evaluation(bundle) for bundle in bundles_of(SCORED_GRIDS)],
        encoder=[ENCODER] if any(map(needs_encoder, INCIDENT_MODELS)) else [],
        roles=lambda wildcards: [ROLES] if any(spec.get("by_role") for spec in INCIDENT_MODELS) else [],
    output:
        found=FOLDER.incidents("trained"),
    pathvars:
        job="find_trained",
    resources:
        mem_mb=scaled(700, 100),
        runtime=scaled(2, 0.1),
    params:
        settings=settings(
            grids=SCORED_GRIDS,
            models=INCIDENT_MODELS,
            activities=UNDESCRIBED,
            tokenisers=tokenisers_of(INCIDENT_MODELS),
        ),


use rule stage as list_incidents with:
    input:
        job=job_file("incidents:table", "list_incidents"),
        chat=CHAT,
        found=[
            *rules.find_unusual.output,
            *(rules.find_described.output if SETTINGS.descriptions else []),
            *(rules.find_trained.output if UNDESCRIBED and INCIDENT_MODELS and SCORED_GRIDS else []),
        ],
        flagged=rules.flag_lines.output if FLAGGED else [],
    output:
        table=FOLDER.table_file("incidents"),
        flagged=FOLDER.table_file("flagged"),
        status=FOLDER.status_file("incidents"),
    pathvars:
        job="list_incidents",
    localrule: True
    resources:
        mem_mb=scaled(300, 0),
        runtime=scaled(1, 0.1),
    params:
        settings=settings(
            activities=[own.name for own in SETTINGS.activities],
            timezone=SETTINGS.input.timezone,
            **VERDICTS,
        ),


TARGETS["incidents"] = [*rules.list_incidents.output]


rule incidents:
    input:
        required("incidents"),
