# Nights that push their results, and nights that do not.
rule_files: [../../../deploy/prometheus/rules.yml]
evaluation_interval: 5m
tests:
  - name: one job goes on, one stops, and one is lost with its gateway
    interval: 1h
    input_series:
      - {series: 'heapsoak_night_end_timestamp_seconds{instance="on"}', values: 0x23 86400x10}
      - {series: 'heapsoak_night_end_timestamp_seconds{instance="off"}', values: 0x34}
      - {series: 'heapsoak_night_end_timestamp_seconds{instance="lost"}', values: 0x3 stale}
    alert_rule_test:
      - {eval_time: 26h, alertname: HeapsoakNightMissing, exp_alerts: []}
      - eval_time: 27h
        alertname: HeapsoakNightMissing
        exp_alerts:
          - exp_labels: {instance: "off", severity: warning}
            exp_annotations:
              summary: The nightly soak off has had no result for over a day.
              runbook: docs/alerts.md#heapsoaknightmissing
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoaknightmissing
          - exp_labels: {instance: "lost", severity: warning}
            exp_annotations:
              summary: The nightly soak lost has had no result for over a day.
              runbook: docs/alerts.md#heapsoaknightmissing
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoaknightmissing

  - name: a night proves nothing, and the next one passes
    interval: 1m
    input_series:
      - {series: 'heapsoak_night_verdict{instance="a", verdict="inconclusive"}', values: 1x19 0x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: HeapsoakNightInconclusive
        exp_alerts:
          - exp_labels: {instance: a, verdict: inconclusive, severity: info}
            exp_annotations:
              summary: The nightly soak a proved nothing.
              runbook: docs/alerts.md#heapsoaknightinconclusive
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoaknightinconclusive
      - {eval_time: 30m, alertname: HeapsoakNightInconclusive, exp_alerts: []}

  - name: a regression has the range of its own cell, whatever its name holds
    interval: 1m
    input_series:
      - {series: 'heapsoak_finding{instance="a", workload="w\"}", allocator="m", kind="regression", allowed="false"}', values: 1x9}
      - {series: 'heapsoak_night_commits_info{instance="a", workload="v", allocator="m", range="0a..1b"}', values: 1x9}
      - {series: 'heapsoak_night_commits_info{instance="a", workload="w\"}", allocator="m", range="2c..3d"}', values: 1x9}
    alert_rule_test:
      - eval_time: 5m
        alertname: HeapsoakRegression
        exp_alerts:
          - exp_labels: {instance: a, workload: 'w"}', allocator: m, kind: regression, allowed: "false", severity: warning}
            exp_annotations:
              summary: w"} on m is worse than its baseline. The commits since then are 2c..3d.
              runbook: docs/alerts.md#heapsoakregression
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakregression
