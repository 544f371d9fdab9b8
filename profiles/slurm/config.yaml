# snakemake --workflow-profile slurm     See docs/clusters.md for what a site has to add.
executor: slurm
jobs: 50
local-cores: 2
retries: 2               # each retry asks for twice the memory and time
latency-wait: 60
scheduler: greedy
rerun-incomplete: true
# Most jobs take seconds, less than a turn in the queue. A grid's whole chain goes in one allocation.
groups:
  - group=grid
  - train=grid
  - score=grid
  - evaluate=grid
