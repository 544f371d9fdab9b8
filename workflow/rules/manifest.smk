# Needs the list of logs that were read. Makes what every target includes: the manifest, and the check
# that its task had something to work on.


use rule stage as manifest with:
    input:
        job=job_file("records:manifest"),
        sources=SOURCES,
    output:
        manifest=MANIFEST,
    pathvars:
        job="manifest",
    localrule: True
    resources:
        mem_mb=scaled(200, 0),
        runtime=scaled(1, 0),
    params:
        settings=settings(
            settings=SETTINGS,
            side_files=lambda wildcards: LABEL_FILES + filled_sheets(wildcards) + landmarks_file(wildcards),
        ),


use rule stage as require with:
    input:
        job=job_file("records:require"),
        status=FOLDER.status_file("{task}"),
    output:
        passed=FOLDER.status_file("{task}").with_suffix(".passed"),
    pathvars:
        job="require/{task}",
    localrule: True
    resources:
        mem_mb=scaled(100, 0),
        runtime=scaled(1, 0),
