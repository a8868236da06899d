# From the top of a clone: docker build -f deploy/Dockerfile -t symspot:0.1.0 .
FROM python:3.14-slim-trixie

COPY pyproject.toml README.md /source/
COPY indexer /source/indexer
COPY retrieval /source/retrieval
COPY symspot /source/symspot
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fonts-liberation \
    && pip install --no-cache-dir '/source[s3]' \
    && rm -r /source /var/lib/apt/lists \
    && useradd --create-home --uid 10001 symspot \
    && install --directory --owner symspot /cache /state

USER 10001
WORKDIR /home/symspot
ENV SYMSPOT_CACHE=/cache
CMD ["symspot", "--help"]
