# A whole installation on one machine. docs/operations.md says how to start it.
name: symspot

x-symspot: &symspot
  image: symspot:0.1.0
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  cap_drop: [ALL]
  volumes: ["cache:/cache"]

x-storage: &storage
  AWS_ENDPOINT_URL: http://s3:9000
  AWS_ACCESS_KEY_ID: ${S3_USER:?choose a user name for the object store}
  AWS_SECRET_ACCESS_KEY: ${S3_PASSWORD:?choose a password for the object store}
  AWS_EC2_METADATA_DISABLED: "true"

services:
  s3:
    image: ${S3_IMAGE:?name a MinIO image}
    entrypoint: [sh, -c, mkdir -p /data/drawings /data/index && exec minio server /data]
    environment:
      MINIO_ROOT_USER: ${S3_USER:?}
      MINIO_ROOT_PASSWORD: ${S3_PASSWORD:?}
    ports: ["127.0.0.1:9000:9000"]
    networks: [storage, outside]
    volumes: ["objects:/data"]
    restart: unless-stopped

  scheduler:
    <<: *symspot
    command: [dask, scheduler, --no-dashboard, --dashboard-address, "127.0.0.1:0"]
    networks: [cluster]
    restart: unless-stopped

  worker:
    <<: *symspot
    command: [dask, worker, "tcp://scheduler:8786", --nthreads, "1", --memory-limit, "0", --no-dashboard]
    environment: *storage
    networks: [cluster, storage]
    scale: 2
    depends_on: [scheduler, s3]
    restart: unless-stopped

  index:
    <<: *symspot
    profiles: [job]
    command: [symspot, index, "s3://drawings", "s3://index/main", --cluster, "tcp://scheduler:8786"]
    environment: *storage
    networks: [cluster, storage]
    depends_on: [worker]

  node:
    <<: *symspot
    command: [symspot, serve, "s3://index/main", --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *storage
      SYMSPOT_TOKEN: ${SYMSPOT_TOKEN:?choose a token for the node}
      SYMSPOT_STATE: /state
    volumes: ["cache:/cache", "state:/state"]
    ports: ["127.0.0.1:8000:8000"]
    networks: [storage, outside]
    depends_on: [s3]
    restart: unless-stopped

networks:
  cluster: {internal: true}
  storage: {internal: true}
  outside: {}

volumes:
  cache: {}
  objects: {}
  state: {}
