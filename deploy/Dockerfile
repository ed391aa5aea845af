# One image holds both programs. From the root of the checkout: docker build -f deploy/Dockerfile -t sasha .

FROM rust:1.100-slim-trixie AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo install --locked --path . --root /out

FROM debian:trixie-slim
# `sasha backup` and `sasha restore` need the client programs of the server's own version. Debian has only one.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl postgresql-common \
    && /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh -y \
    && apt-get install -y --no-install-recommends \
        postgresql-client-15 postgresql-client-16 postgresql-client-17 postgresql-client-18 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-create-home --shell /usr/sbin/nologin sasha
COPY --from=build /out/bin/ /usr/local/bin/
USER 10001:10001
EXPOSE 7272
CMD ["sasha", "serve", "--listen", "0.0.0.0:7272", "--no-worker"]
