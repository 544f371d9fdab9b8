# Snakemake applies this by itself. It holds nothing that belongs in a site's or a user's own profile.
scheduler: greedy        # the default starts a solver for every job, which takes longer than many jobs do
rerun-incomplete: true   # after a crash, the same command carries on
nolock: true             # the results have a lock of their own, which ends with its process
max-checksum-file-size: 0  # those checksums belong to the working folder, and the results may be made from another
