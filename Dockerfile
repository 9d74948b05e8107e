# Targets: `server` (the default) and `worker`. docs/deployment.md shows how to run them.
ARG PYTHON_IMAGE=python:3.15-slim-trixie
ARG RUST_IMAGE=rust:1.100-slim-trixie

# An example worker. It needs only the pure-Python client.
FROM ${PYTHON_IMAGE} AS worker
COPY client /src/client
RUN pip install --no-cache-dir /src/client && useradd --uid 10001 tunad
COPY examples/worker.py /app/
USER 10001
CMD ["python", "/app/worker.py"]

# The wheel uses Python's stable ABI, so Debian's Python can build it for any other.
FROM ${RUST_IMAGE} AS wheel
RUN apt-get update && apt-get install --yes --no-install-recommends python3-pip
COPY . /src
RUN pip wheel --no-cache-dir --no-deps --wheel-dir /wheel /src && rm -rf /src/core-rs/target

FROM ${PYTHON_IMAGE} AS server
COPY --from=wheel /wheel /wheel
ARG EXTRAS=postgres
RUN pip install --no-cache-dir "$(echo /wheel/*.whl)[${EXTRAS}]" \
    && useradd --uid 10001 tunad \
    && install --directory --owner tunad /data
USER 10001
# The default storage is a SQLite file in the working directory.
WORKDIR /data
# On this address the server starts only with TUNAD_TOKEN or TUNAD_TRUSTED_NETWORK.
ENV TUNAD_LISTEN=0.0.0.0:13100
EXPOSE 13100
HEALTHCHECK --interval=5s --timeout=10s --start-period=60s CMD ["tunad", "health"]
ENTRYPOINT ["tunad"]
CMD ["serve"]
