# Fetches one of the user's jars into /jars, so that the machine needs no Maven and the engine caches it.

ARG MAVEN_IMAGE=maven:3.9-eclipse-temurin-17

FROM ${MAVEN_IMAGE}
COPY pom.xml /build/
ARG RECIPE
RUN mvn --batch-mode --quiet --file /build/pom.xml -DoutputDirectory=/jars ${RECIPE} \
    && rm -rf ~/.m2/repository
