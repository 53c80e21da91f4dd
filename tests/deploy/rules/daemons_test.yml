# A daemon that goes away, and the ways of going away that are no fault.
rule_files: [../../../deploy/prometheus/rules.yml]
evaluation_interval: 1m
tests:
  - name: a daemon dies beside one that lives
    interval: 1m
    input_series:
      - {series: 'heapsoak_run_info{job="j", instance="a", command="serve"}', values: 1x9 stale}
      - {series: 'up{job="j", instance="a"}', values: 1x9 0x200}
      - {series: 'heapsoak_run_info{job="j", instance="b", command="serve"}', values: 1x210}
      - {series: 'up{job="j", instance="b"}', values: 1x210}
    alert_rule_test:
      - {eval_time: 14m, alertname: HeapsoakDaemonGone, exp_alerts: []}
      - eval_time: 16m
        alertname: HeapsoakDaemonGone
        exp_alerts:
          - exp_labels: {job: j, instance: a, severity: critical}
            exp_annotations:
              summary: heapsoak at a no longer answers.
              runbook: docs/alerts.md#heapsoakdaemongone
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakdaemongone
      - eval_time: 3h
        alertname: HeapsoakDaemonGone
        exp_alerts:
          - exp_labels: {job: j, instance: a, severity: critical}
            exp_annotations:
              summary: heapsoak at a no longer answers.
              runbook: docs/alerts.md#heapsoakdaemongone
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakdaemongone

  - name: service discovery drops the only daemon
    interval: 1m
    input_series:
      - {series: 'heapsoak_run_info{job="j", instance="a", command="serve"}', values: 1x9 stale}
      - {series: 'up{job="j", instance="a"}', values: 1x9 stale}
    alert_rule_test:
      - {eval_time: 14m, alertname: HeapsoakDaemonGone, exp_alerts: []}
      - eval_time: 16m
        alertname: HeapsoakDaemonGone
        exp_alerts:
          - exp_labels: {job: j, instance: a, severity: critical}
            exp_annotations:
              summary: heapsoak at a no longer answers.
              runbook: docs/alerts.md#heapsoakdaemongone
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakdaemongone

  - name: service discovery replaces a daemon
    interval: 1m
    input_series:
      - {series: 'heapsoak_run_info{job="j", instance="a", command="serve"}', values: 1x9 stale}
      - {series: 'up{job="j", instance="a"}', values: 1x9 stale}
      - {series: 'heapsoak_run_info{job="j", instance="b", command="serve"}', values: _x11 1x30}
      - {series: 'up{job="j", instance="b"}', values: _x11 1x30}
    alert_rule_test:
      - {eval_time: 16m, alertname: HeapsoakDaemonGone, exp_alerts: []}
      - {eval_time: 30m, alertname: HeapsoakDaemonGone, exp_alerts: []}

  - name: a restart of three minutes fires nothing
    interval: 1m
    input_series:
      - {series: 'heapsoak_run_info{job="j", instance="a", command="serve"}', values: 1x39 stale _x2 1x40}
      - {series: 'up{job="j", instance="a"}', values: 1x39 0x2 1x40}
      - {series: 'heapsoak_trend_window_seconds{job="j", instance="a"}', values: 1800x39 stale _x2 1800x40}
      - {series: 'heapsoak_cell_up{job="j", instance="a", workload="w", allocator="m"}', values: 1x39 stale _x2 1x40}
      - {series: 'heapsoak_calls_total{job="j", instance="a", workload="w", allocator="m"}', values: 0+100x39 stale _x2 0+100x40}
      - {series: 'heapsoak_cell_in_turn{job="j", instance="a", workload="w", allocator="m"}', values: 1x39 stale _x2 1x40}
      - {series: 'heapsoak_cell_verdict{job="j", instance="a", workload="w", allocator="m", verdict="inconclusive"}', values: 1 0x38 stale _x2 1x5 0x34}
      - {series: 'heapsoak_cell_age_seconds{job="j", instance="a", workload="w", allocator="m"}', values: 0+60x39 stale _x2 0+60x40}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[80m])', eval_time: 80m, exp_samples: []}

  - name: a night ends, where a daemon once was
    interval: 1m
    input_series:
      - {series: 'heapsoak_run_info{job="j", instance="a", command="serve"}', values: 1x4 stale}
      - {series: 'heapsoak_run_info{job="j", instance="a", command="run"}', values: _x5 1x29 stale}
      - {series: 'up{job="j", instance="a"}', values: 1x34 0x60}
      - {series: 'heapsoak_cell_up{job="j", instance="a", workload="w", allocator="m"}', values: 1x34 stale}
      - {series: 'heapsoak_calls_total{job="j", instance="a", workload="w", allocator="m"}', values: 0+100x34 stale}
      - {series: 'heapsoak_cell_in_turn{job="j", instance="a", workload="w", allocator="m"}', values: 1x34 stale}
    promql_expr_test:
      - {expr: "count_over_time(ALERTS[90m])", eval_time: 90m, exp_samples: []}

  - name: HeapsoakConfigRefused lasts until the fault is gone
    interval: 1m
    input_series:
      - {series: 'heapsoak_config_last_reload_successful{job="j", instance="a"}', values: 1x4 0x9 1x9}
    alert_rule_test:
      - {eval_time: 8m, alertname: HeapsoakConfigRefused, exp_alerts: []}
      - eval_time: 12m
        alertname: HeapsoakConfigRefused
        exp_alerts:
          - exp_labels: {job: j, instance: a, severity: warning}
            exp_annotations:
              summary: heapsoak at a refused its new config.
              runbook: docs/alerts.md#heapsoakconfigrefused
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakconfigrefused
      - {eval_time: 16m, alertname: HeapsoakConfigRefused, exp_alerts: []}

  - name: HeapsoakBuildRefused lasts until the fault is gone
    interval: 1m
    input_series:
      - {series: 'heapsoak_build_refused{job="j", instance="a", workload="w"}', values: 0x4 1x9 0x9}
    alert_rule_test:
      - {eval_time: 8m, alertname: HeapsoakBuildRefused, exp_alerts: []}
      - eval_time: 12m
        alertname: HeapsoakBuildRefused
        exp_alerts:
          - exp_labels: {job: j, instance: a, workload: w, severity: warning}
            exp_annotations:
              summary: w is still soaked in its old build.
              runbook: docs/alerts.md#heapsoakbuildrefused
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakbuildrefused
      - {eval_time: 16m, alertname: HeapsoakBuildRefused, exp_alerts: []}

  - name: HeapsoakStoreFailing lasts until the fault is gone
    interval: 1m
    input_series:
      - {series: 'heapsoak_store_up{job="j", instance="a"}', values: 1x4 0x9 1x9}
    alert_rule_test:
      - {eval_time: 8m, alertname: HeapsoakStoreFailing, exp_alerts: []}
      - eval_time: 12m
        alertname: HeapsoakStoreFailing
        exp_alerts:
          - exp_labels: {job: j, instance: a, severity: critical}
            exp_annotations:
              summary: heapsoak at a cannot write its run.db.
              runbook: docs/alerts.md#heapsoakstorefailing
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakstorefailing
      - {eval_time: 16m, alertname: HeapsoakStoreFailing, exp_alerts: []}
