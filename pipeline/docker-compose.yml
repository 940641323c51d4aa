# The reference pipeline on its own: `docker compose up --wait`. See docs/runtimes.md.
name: vitest-cdc

x-health: &health
  interval: 1s
  timeout: 10s
  retries: 300

x-built: &built
  volumes:
    - ./compose:/opt/compose:ro

# An empty `image` is built and never pulled.
services:
  postgres:
    image: ${CDC_POSTGRES_IMAGE:-postgres:17.10}
    command: postgres -c wal_level=logical -c max_replication_slots=64 -c max_connections=300 -c timezone=UTC
    environment:
      POSTGRES_DB: cdc_db
      POSTGRES_PASSWORD: ${CDC_PASSWORD:-cdc-password}
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --no-locale
    volumes:
      - ${CDC_INIT:-no-init}:/docker-entrypoint-initdb.d:ro
    ports:
      - 127.0.0.1:${CDC_POSTGRES_PORT:-5432}:5432
    healthcheck:
      <<: *health
      # TCP opens only once the scripts have run.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]

  kafka:
    image: ${CDC_KAFKA_IMAGE:-confluentinc/cp-kafka:8.3.1}
    environment:
      CLUSTER_ID: dml0ZXN0LWNkYy1rYWZrYQ
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9094
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://0.0.0.0:9092,OUTSIDE://0.0.0.0:9093,CONTROLLER://localhost:9094
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:9092,OUTSIDE://127.0.0.1:${CDC_KAFKA_PORT:-9092}
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_NUM_PARTITIONS: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_GROUP_MIN_SESSION_TIMEOUT_MS: 1000
      KAFKA_MESSAGE_MAX_BYTES: 67108864
      KAFKA_LOG_CLEANER_DEDUPE_BUFFER_SIZE: 2097152
    ports:
      - 127.0.0.1:${CDC_KAFKA_PORT:-9092}:9093
    healthcheck:
      <<: *health
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/9092"]

  minio:
    <<: *built
    image: ${CDC_MINIO_IMAGE:-}
    build: { context: ., target: minio }
    # To a MinIO on one drive, a folder is a bucket.
    command: [sh, -c, mkdir -p data/cdc-bucket && exec minio server --quiet --address=:9000 data]
    environment:
      MINIO_ROOT_USER: vitest-cdc
      MINIO_ROOT_PASSWORD: ${CDC_PASSWORD:-cdc-password}
      MINIO_UPDATE: "off"
      MINIO_BROWSER: "off"
    ports:
      - 127.0.0.1:${CDC_S3_PORT:-9000}:9000
    healthcheck:
      <<: *health
      test: [CMD, bash, /opt/compose/answers.sh, "9000", /minio/health/cluster]

  connect:
    <<: *built
    image: ${CDC_CONNECT_IMAGE:-}
    build: { context: ., target: connect }
    command: >-
      java -Xmx1g -Dlog4j2.level=warn -cp /opt/jars/kafka/*:/opt/jars/debezium/*
      org.apache.kafka.connect.cli.ConnectStandalone /opt/compose/worker.properties
    depends_on:
      kafka: { condition: service_healthy }
    ports:
      - 127.0.0.1:${CDC_CONNECT_PORT:-8083}:8083
    healthcheck:
      <<: *health
      test: [CMD, bash, /opt/compose/answers.sh, "8083", /connectors]

  # Posts connector.json, and ends once its task runs.
  connector:
    image: ${CDC_WRITER_IMAGE:-}
    build: { context: ., target: spark }
    command: [python, /opt/compose/register.py, /opt/connector.json]
    environment:
      CDC_PASSWORD: ${CDC_PASSWORD:-cdc-password}
    volumes:
      - ./compose:/opt/compose:ro
      - ./connector.json:/opt/connector.json:ro
    depends_on:
      postgres: { condition: service_healthy }
      connect: { condition: service_healthy }

  writer:
    <<: *built
    image: ${CDC_WRITER_IMAGE:-}
    build: { context: ., target: writer }
    command: [spark-submit, --properties-file, /opt/compose/spark.conf, /opt/pipeline/writer/main.py]
    environment:
      CDC_KAFKA: kafka:9092
      CDC_TOPIC_PREFIX: cdc
      CDC_LAKE: s3a://cdc-bucket/hudi-tables
      CDC_CHECKPOINT: s3a://cdc-bucket/checkpoints/writer
      AWS_ACCESS_KEY_ID: vitest-cdc
      AWS_SECRET_ACCESS_KEY: ${CDC_PASSWORD:-cdc-password}
      AWS_EC2_METADATA_DISABLED: "true"
      SPARK_LOCAL_IP: 127.0.0.1
      PYTHONUNBUFFERED: 1
    depends_on:
      minio: { condition: service_healthy }
      connector: { condition: service_completed_successfully }
    healthcheck:
      <<: *health
      # Spark's own pages, which name the query once it runs.
      test: [CMD, bash, /opt/compose/answers.sh, "4040", /StreamingQuery/, RUNNING]

volumes:
  no-init:
