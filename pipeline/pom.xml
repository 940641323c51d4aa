<?xml version="1.0" encoding="UTF-8"?>
<!--
  The stack's jars, a profile for each class path. The versions come from versions.json:
  mvn -P kafka -Dkafka.version=4.3.1 -DoutputDirectory=jars dependency:copy-dependencies
-->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>vitest-cdc</groupId>
  <artifactId>pipeline</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <properties>
    <includeScope>runtime</includeScope>
  </properties>

  <build>
    <pluginManagement>
      <plugins>
        <plugin><artifactId>maven-dependency-plugin</artifactId><version>3.8.1</version></plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <profile>
      <id>kafka</id>
      <dependencies>
        <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>${kafka.version}</version></dependency>
        <dependency><groupId>org.apache.kafka</groupId><artifactId>connect-runtime</artifactId><version>${kafka.version}</version></dependency>
        <dependency><groupId>org.apache.kafka</groupId><artifactId>connect-json</artifactId><version>${kafka.version}</version></dependency>
        <dependency><groupId>org.apache.kafka</groupId><artifactId>connect-transforms</artifactId><version>${kafka.version}</version></dependency>
        <dependency><groupId>org.apache.logging.log4j</groupId><artifactId>log4j-core</artifactId><version>2.25.4</version></dependency>
        <dependency><groupId>org.apache.logging.log4j</groupId><artifactId>log4j-slf4j-impl</artifactId><version>2.25.4</version></dependency>
      </dependencies>
    </profile>

    <profile>
      <id>debezium</id>
      <properties>
        <!-- Connect brings its own. -->
        <excludeGroupIds>org.apache.kafka,org.slf4j</excludeGroupIds>
      </properties>
      <dependencies>
        <dependency><groupId>io.debezium</groupId><artifactId>debezium-connector-postgres</artifactId><version>${debezium.version}</version></dependency>
      </dependencies>
    </profile>

    <profile>
      <id>spark</id>
      <properties>
        <!-- Spark has their dependencies already. -->
        <excludeTransitive>true</excludeTransitive>
      </properties>
      <dependencies>
        <dependency><groupId>org.apache.hudi</groupId><artifactId>hudi-spark${spark.minor}-bundle_2.12</artifactId><version>${hudi.version}</version><exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions></dependency>
        <dependency><groupId>org.apache.spark</groupId><artifactId>spark-sql-kafka-0-10_2.12</artifactId><version>${spark.version}</version><exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions></dependency>
        <dependency><groupId>org.apache.spark</groupId><artifactId>spark-token-provider-kafka-0-10_2.12</artifactId><version>${spark.version}</version><exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions></dependency>
        <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka-clients</artifactId><version>3.4.1</version><exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions></dependency>
        <dependency><groupId>org.apache.commons</groupId><artifactId>commons-pool2</artifactId><version>2.11.1</version></dependency>
        <dependency><groupId>org.apache.hadoop</groupId><artifactId>hadoop-aws</artifactId><version>3.3.4</version><exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions></dependency>
        <dependency><groupId>com.amazonaws</groupId><artifactId>aws-java-sdk-bundle</artifactId><version>1.12.262</version></dependency>
      </dependencies>
    </profile>

    <!-- Hudi Streamer as one jar, with the goal shade:shade. It must call the Spark bundle's renamed libraries. -->
    <profile>
      <id>streamer</id>
      <dependencies>
        <dependency><groupId>org.apache.hudi</groupId><artifactId>hudi-utilities_2.12</artifactId><version>${hudi.version}</version><exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions></dependency>
        <dependency><groupId>com.twitter</groupId><artifactId>bijection-avro_2.12</artifactId><version>0.9.7</version><exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions></dependency>
        <dependency><groupId>com.twitter</groupId><artifactId>bijection-core_2.12</artifactId><version>0.9.7</version><exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions></dependency>
      </dependencies>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-shade-plugin</artifactId>
            <version>3.6.0</version>
            <configuration>
              <outputFile>${outputDirectory}/streamer-${hudi.version}.jar</outputFile>
              <createDependencyReducedPom>false</createDependencyReducedPom>
              <relocations>
                <relocation><pattern>com.beust.jcommander.</pattern><shadedPattern>org.apache.hudi.com.beust.jcommander.</shadedPattern></relocation>
                <relocation><pattern>com.codahale.metrics.</pattern><shadedPattern>org.apache.hudi.com.codahale.metrics.</shadedPattern></relocation>
                <relocation><pattern>org.apache.spark.sql.avro.</pattern><shadedPattern>org.apache.hudi.org.apache.spark.sql.avro.</shadedPattern></relocation>
              </relocations>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
