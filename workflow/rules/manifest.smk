# Needs the list of logs that were read. Makes what every target includes: the manifest, and the check
# that its task had something to work on.

from worldchat.planning.sealed import COMMAND, command_line

os.environ[COMMAND] = command_line(sys.argv, SETTINGS.input.is_private)
# The labels lie beside the config unless it says where, so a copy of the settings has to say.
RECORDED = SETTINGS.model_dump(mode="json")
RECORDED["input"]["labels"] = str(LABELS_FOLDER)

# What `snakemake --report` shows under each heading, and each one's caption in workflow/report/.
CAPTIONS = workflow.current_basedir.join("../report")
REVIEWED = {
    "Figures": {
        "party_sizes.*": "party_sizes",
        "detection_roc.p??": "detection_roc",
        "forensics_roc.p??": "forensics_roc",
        "*_auc_by_*": "auc_by",
        "figures/map.*": "map",
        "freshness.p??": "freshness",
        "*_confusion.p??": "confusion",
    },
    "Tables": {
        "split.csv": "split",
        "detection.csv": "aucs",
        "forensics.csv": "aucs",
        "*_auc.tex": "auc_layout",
        "forensics_precision.csv": "precision",
        "comparisons.csv": "comparisons",
        "sensitivity.csv": "sensitivity",
        "map_regions.csv": "map_regions",
        "grouping.csv": "grouping",
        "freshness.csv": "freshness",
        "labelling.csv": "labelling",
    },
    "Record": {"manifest.json": "manifest", "settings.yaml": "settings"},
}


report: "../report/workflow.rst"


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
            settings=RECORDED,
            # As one text, which `pseudonymise` leaves as it is.
            typed=json.dumps(RECORDED),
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
