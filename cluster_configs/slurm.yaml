# Workers as SLURM jobs, for the length of one run. It needs symspot's `slurm` extra, and the same Python
# environment on the compute nodes. Their traffic is encrypted with a key that is made for the run.
kind: slurm
jobs: 4
cores: 8  # a job
memory: 16 GB  # a job; allow 2 GB a core
walltime: "04:00:00"
wait_seconds: 3600  # for the first job to start
shared_folder: "~"  # where the compute nodes can read the key
# queue: batch
# account: drawings
# interface: ib0  # the network between the nodes
# host: 10.0.0.5  # or this machine's address on it
# prologue: ["module load python"]
# directives: ["--qos=low"]
