# STREAM_RTM_TOKEN=SECRET docker compose -f deploy/compose.yaml up --build
# Simulated claims stream through a tracker and two agents. Ports are published on loopback only.
name: stream-rtm

x-app: &app
  image: stream-rtm:local
  pull_policy: never
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["data:/data", "cache:/cache", "./example.py:/example.py:ro"]

x-service: &service
  <<: *app
  restart: unless-stopped
  stop_grace_period: 60s
  environment:
    STREAM_RTM_KAFKA: kafka:19092
    STREAM_RTM_REDIS: redis://redis:6379/0
    STREAM_RTM_HOST: 0.0.0.0
    STREAM_RTM_PORT: "8000"
    STREAM_RTM_TOKEN:  # the shell's. Without one, the live page shows no cases
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
    interval: 10s
    start_period: 120s
  depends_on:
    kafka: {condition: service_healthy}
    redis: {condition: service_healthy}
    train: {condition: service_completed_successfully}

services:
  kafka:
    image: apache/kafka:4.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 15s
      timeout: 15s
      start_period: 60s

  redis:
    image: redis:7.4
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  train:
    <<: *app
    pull_policy: build
    build: {context: .., dockerfile: deploy/Dockerfile}
    entrypoint: [sh, -c]
    command:
      - >-
        test -d model || (python /example.py
        && stream-rtm train history.parquet --process claims --deadline 15wd --out model)

  worker:
    <<: *service
    command: [worker, --model, model, --role, tracker]
    ports: ["127.0.0.1:8000:8000"]

  agent:
    <<: *service
    command: [agent, --process, claims]
    deploy: {replicas: 2}

  replay:
    <<: *app
    command: [replay, later.parquet, --kafka, "kafka:19092", --topic, claims.events, --duration, 30m]
    depends_on:
      worker: {condition: service_healthy}

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    volumes: ["./grafana:/etc/grafana/provisioning:ro", "grafana:/var/lib/grafana"]
    environment:
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"

volumes: {kafka: {}, redis: {}, data: {}, cache: {}, prometheus: {}, grafana: {}}
