# snakemake --workflow-profile slurm     See docs/research.md for what a site has to add.
executor: slurm
jobs: 50
local-cores: 2
retries: 2               # each retry asks for twice the memory and time
latency-wait: 60
scheduler: greedy
rerun-incomplete: true
nolock: true             # the results have a lock of their own, which ends with its process
max-checksum-file-size: 0  # those checksums belong to the working folder, and the results may be made from another
# Most jobs take seconds, less than a turn in the queue. A part is grouped and scored in one allocation.
groups:
  - group=part
  - score=part
