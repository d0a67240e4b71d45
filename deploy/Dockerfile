# Build from the root of the checkout: docker build -f deploy/Dockerfile -t waypost .
FROM rust:1.100-bookworm AS build
WORKDIR /waypost
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
# PostgreSQL is the private database, and has the programs for backups. Its major version must match the volume's.
RUN mkdir -p /etc/postgresql-common \
    && echo 'create_main_cluster = false' >/etc/postgresql-common/createcluster.conf \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ca-certificates curl postgresql-15 tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /var/lib/waypost waypost
COPY --from=build /waypost/target/release/waypost /usr/local/bin/
USER waypost
ENV WAYPOST_DATA_DIR=/var/lib/waypost WAYPOST_LISTEN=0.0.0.0:3000
VOLUME /var/lib/waypost
EXPOSE 3000
HEALTHCHECK --start-period=60s CMD ["curl", "-fsS", "http://127.0.0.1:3000/api/health/ready"]
# tini reaps the processes that a crashed PostgreSQL leaves, without which it could not start again.
ENTRYPOINT ["tini", "--", "waypost"]
