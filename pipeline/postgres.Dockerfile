# Postgres with both PostGIS and pgvector, as neither project's image has the other.
# The official image sets PG_MAJOR, and knows the repository of these packages.

ARG POSTGRES_IMAGE=postgres:17.10

FROM ${POSTGRES_IMAGE} AS postgres
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
      "postgresql-${PG_MAJOR}-postgis-3" "postgresql-${PG_MAJOR}-pgvector" \
    && rm -rf /var/lib/apt/lists/*
