# Workers as pods, for the length of one run. It needs symspot's `kubernetes` extra here, and Dask's operator
# in the cluster. deploy/kubernetes has workers that stay, and needs no operator.
kind: kubernetes
image: symspot:0.1.0  # built from deploy/Dockerfile
namespace: symspot
workers: 8  # one core each
memory: 3Gi  # a worker
secret: symspot-storage  # its keys become the workers' environment: AWS_ACCESS_KEY_ID and so on
wait_seconds: 600  # for a first worker
