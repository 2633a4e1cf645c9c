# A demo, whose passwords are public. Every port is published on loopback only.
# From this folder: docker compose up --build. docs/install.md describes it.
name: thaw

x-storage: &storage
  AWS_ACCESS_KEY_ID: &storage-user thaw
  AWS_SECRET_ACCESS_KEY: &storage-password thaw-demo-password
  AWS_REGION: us-east-1
  AWS_ENDPOINT_URL: &storage-url http://minio:9000
  AWS_EC2_METADATA_DISABLED: "true"

x-thaw-environment: &thaw-environment
  <<: *storage
  KAFKA_BOOTSTRAP: kafka:19092
  CATALOG_URI: http://catalog:8181
  REGISTRY_URL: http://registry:8080/apis/ccompat/v6
  PROXY_LISTEN: 0.0.0.0:9192
  PROXY_ADVERTISE: 127.0.0.1
  HTTP_LISTEN: 0.0.0.0:9190
  THAW_CATALOG_TOKEN: &token thaw-demo-token
  JAVA_OPTS: -Xmx1g

x-thaw: &thaw
  build:
    context: ..
    dockerfile: docker/Dockerfile
  environment: *thaw-environment
  volumes:
    - ./thaw.yaml:/etc/thaw/thaw.yaml:ro
  depends_on:
    bank: {condition: service_completed_successfully}

x-patience: &patience
  interval: 5s
  timeout: 20s
  retries: 30

x-thaw-ready: &thaw-ready
  <<: *patience
  test: [CMD, curl, -fsS, "http://127.0.0.1:9190/readyz"]

services:
  kafka:
    image: apache/kafka:4.4.0
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: STACK://:19092,HOST://:9092,CONTROLLER://:19093
      KAFKA_ADVERTISED_LISTENERS: STACK://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: STACK:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: STACK
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:19093
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_MIN_ISR: "1"
    ports:
      - 127.0.0.1:9092:9092
    healthcheck:
      <<: *patience
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]

  minio:
    build:
      context: .
      dockerfile: minio.Dockerfile
    environment:
      MINIO_ROOT_USER: *storage-user
      MINIO_ROOT_PASSWORD: *storage-password
    ports:
      - 127.0.0.1:9000:9000
      - 127.0.0.1:9001:9001
    healthcheck:
      <<: *patience
      test: [CMD, curl, -fsS, "http://127.0.0.1:9000/minio/health/cluster"]

  catalog:
    image: apache/iceberg-rest-fixture:1.10.1
    environment:
      <<: *storage
      CATALOG_URI: jdbc:sqlite:/tmp/catalog.db
      # SQLite has one writer at a time.
      CATALOG_CLIENTS: "1"
      CATALOG_WAREHOUSE: s3://warehouse
      CATALOG_IO__IMPL: org.apache.iceberg.aws.s3.S3FileIO
      CATALOG_S3_ENDPOINT: *storage-url
      CATALOG_S3_PATH__STYLE__ACCESS: "true"
    ports:
      - 127.0.0.1:8181:8181
    healthcheck:
      <<: *patience
      test: [CMD, curl, -fsS, "http://127.0.0.1:8181/v1/config"]

  registry:
    image: apicurio/apicurio-registry-mem:2.3.1.Final
    ports:
      - 127.0.0.1:8081:8080

  bank:
    <<: *thaw
    command: [demo, --config, /etc/thaw/thaw.yaml]
    depends_on:
      kafka: {condition: service_healthy}
      minio: {condition: service_healthy}
      catalog: {condition: service_healthy}

  trading:
    <<: *thaw
    command: [demo, --config, /etc/thaw/thaw.yaml, --keep-trading]

  thaw:
    <<: *thaw
    command: [serve, --config, /etc/thaw/thaw.yaml]
    ports:
      - 127.0.0.1:9190:9190
      - 127.0.0.1:9192-9193:9192-9193
    healthcheck: *thaw-ready

  # A replica gives clients one address for itself, and 127.0.0.1 is of no use to other containers.
  thaw-inside:
    <<: *thaw
    command: [serve, --config, /etc/thaw/thaw.yaml, --no-archive]
    environment:
      <<: *thaw-environment
      PROXY_ADVERTISE: thaw-inside
    healthcheck: *thaw-ready

  akhq:
    image: tchiotludo/akhq:0.26.0
    environment:
      AKHQ_CONFIGURATION: |
        akhq:
          connections:
            through-thaw:
              properties: {bootstrap.servers: "thaw-inside:9192"}
              schema-registry: {url: "http://registry:8080/apis/ccompat/v6"}
            kafka-alone:
              properties: {bootstrap.servers: "kafka:19092"}
              schema-registry: {url: "http://registry:8080/apis/ccompat/v6"}
    ports:
      - 127.0.0.1:8080:8080
    depends_on:
      thaw-inside: {condition: service_healthy}
      registry: {condition: service_started}

  notebook:
    build:
      context: .
      dockerfile: notebook.Dockerfile
    environment:
      <<: *storage
      THAW_CATALOG_URI: http://thaw:9190/iceberg
      THAW_CATALOG_TOKEN: *token
      JUPYTER_TOKEN: *token
    ports:
      - 127.0.0.1:8888:8888
    depends_on:
      thaw: {condition: service_healthy}
