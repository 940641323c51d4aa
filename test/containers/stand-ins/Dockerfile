# Stand-ins for the four public images, for a machine that can pull none. They hold the real programs behind
# the part of each image's interface that the stack uses. .ci/containers supplies debian, the certificates
# and micromamba.

FROM vitest-cdc-test/debian AS micromamba
COPY micromamba /usr/bin/
COPY ca-certificates.crt /etc/ssl/certs/
ENV CURL_CA_BUNDLE=/etc/ssl/certs/ca-certificates.crt MAMBA_ROOT_PREFIX=/opt/conda
RUN useradd --uid 57439 mambauser
USER mambauser
ENTRYPOINT ["/usr/bin/env"]
CMD ["/bin/bash"]

FROM vitest-cdc-test/debian AS maven
RUN apt-get update -qq && apt-get install -qq --yes --no-install-recommends maven >/dev/null
COPY cacerts /etc/ssl/certs/java/cacerts

FROM micromamba AS conda
USER root
ENV PATH=/opt/programs/bin:$PATH CONDA_PKGS_DIRS=/tmp/packages

FROM conda AS postgres
ARG POSTGRES_VERSION
RUN micromamba create --yes --prefix /opt/programs -c conda-forge "postgresql=${POSTGRES_VERSION}" \
    && rm -rf /tmp/packages \
    && useradd --uid 999 postgres \
    && install -d -o postgres /var/lib/postgresql/data /docker-entrypoint-initdb.d
COPY postgres.sh /usr/local/bin/docker-entrypoint.sh
ENV PGDATA=/var/lib/postgresql/data
VOLUME /var/lib/postgresql/data
USER postgres
ENTRYPOINT ["docker-entrypoint.sh"]
CMD ["postgres"]

FROM maven AS kafka
COPY pom.xml /build/
ARG KAFKA_VERSION
RUN mvn --batch-mode --quiet --file /build/pom.xml -DoutputDirectory=/usr/share/java/kafka \
      -P kafka "-Dkafka.version=${KAFKA_VERSION}" dependency:copy-dependencies \
    && useradd --uid 1000 appuser \
    && install -d -o appuser /etc/kafka /var/lib/kafka/data
COPY kafka.sh /etc/confluent/docker/run
VOLUME /var/lib/kafka/data
USER appuser
CMD ["/etc/confluent/docker/run"]
