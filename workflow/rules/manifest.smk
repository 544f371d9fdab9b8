# Needs the list of logs that were read. Makes the manifest, which every target includes.

from worldchat.planning.versions import versions


rule manifest:
    input:
        ticket=ticket(
            "manifest",
            settings=SETTINGS,
            side_files=lambda wildcards: LABEL_FILES + FILLED_SHEETS + landmarks_file(wildcards),
            versions=lambda wildcards: versions(),
        ),
        sources=SOURCES,
    output:
        manifest=MANIFEST,
    log:
        f"{RESULTS}/logs/manifest.log",
    benchmark:
        f"{RESULTS}/benchmarks/manifest.tsv"
    localrule: True
    resources:
        mem_mb=grows(200, 0),
        runtime=grows(1, 0),
    params:
        files=named_files,
    shell:
        STAGE
