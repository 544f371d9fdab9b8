# What every rule inherits. Its `job` names its log, its benchmark and its file under jobs/.


rule stage:
    log:
        LOG,
    benchmark:
        BENCHMARK
    pathvars:
        job="stage",
    conda:
        ENVIRONMENT
    params:
        command=command,
        settings=settings(),
    shell:
        "{params.command} {log:q}"
