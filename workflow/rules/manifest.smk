# Needs the list of logs that were read. Makes what every target includes: the manifest, and the check
# that its task had something to work on.

from worldchat.planning.versions import versions


rule manifest:
    input:
        ticket=ticket(
            "records:manifest",
            settings=SETTINGS,
            side_files=lambda wildcards: LABEL_FILES + filled_sheets(wildcards) + landmarks_file(wildcards),
            versions=lambda wildcards: versions(),
        ),
        sources=SOURCES,
    output:
        manifest=MANIFEST,
    log:
        f"{RESULTS}/logs/manifest.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(200, 0),
        runtime=grows(1, 0),
    params:
        files=named_files,
    shell:
        STAGE


rule require:
    input:
        ticket=ticket("records:require"),
        status=FOLDER.status_file("{task}"),
    output:
        passed=FOLDER.status_file("{task}").with_suffix(".passed"),
    log:
        f"{RESULTS}/logs/require/{{task}}.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(100, 0),
        runtime=grows(1, 0),
    params:
        files=named_files,
    shell:
        STAGE
