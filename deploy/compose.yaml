# The whole stack: docker compose -p heapsoak -f deploy/compose.yaml up --build
# Nothing here asks for a password, so every port is published on loopback only.
services:
  heapsoak:
    image: heapsoak:0.3.0
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: [serve, "/etc/heapsoak/${HEAPSOAK_CONFIG:-demo.yaml}", --listen, "0.0.0.0:19743", --out, soak]
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    ports: ["127.0.0.1:19743:19743"]
    volumes:
      - ${HEAPSOAK_CONFIG_DIR:-../config}:/etc/heapsoak:ro
      - heapsoak:/var/lib/heapsoak

  prometheus:
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus-compose.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=30d
      - --web.external-url=http://127.0.0.1:9090
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  alertmanager:
    image: prom/alertmanager:v0.28.1
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --cluster.listen-address=
      - --web.external-url=http://127.0.0.1:9093
    restart: unless-stopped
    ports: ["127.0.0.1:9093:9093"]
    volumes:
      - ./alertmanager:/etc/alertmanager:ro
      - alertmanager:/alertmanager

  grafana:
    image: grafana/grafana:12.1.1
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/heapsoak/dashboards/overview.json
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ../dashboards:/etc/heapsoak/dashboards:ro

volumes:
  heapsoak:
  prometheus:
  alertmanager:
