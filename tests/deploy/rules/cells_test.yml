# The alerts about one cell. Only the workload w is ever at fault.
rule_files: [../../../deploy/prometheus/rules.yml]
evaluation_interval: 1m
tests:
  - name: a limit is near, unless it is far, allowed or already reached
    interval: 1m
    input_series:
      - {series: 'heapsoak_finding{job="j", instance="a", workload="w", allocator="m", kind="leak", allowed="false"}', values: 1x30}
      - {series: 'heapsoak_time_to_memory_limit_seconds{job="j", instance="a", workload="w", allocator="m"}', values: 4200-60x30}
      - {series: 'heapsoak_cell_state{job="j", instance="a", workload="w", allocator="m", state="failed"}', values: 0x30}
      - {series: 'heapsoak_finding{job="j", instance="a", workload="far", allocator="m", kind="leak", allowed="false"}', values: 1x30}
      - {series: 'heapsoak_time_to_memory_limit_seconds{job="j", instance="a", workload="far", allocator="m"}', values: 20000x30}
      - {series: 'heapsoak_finding{job="j", instance="a", workload="allowed", allocator="m", kind="leak", allowed="true"}', values: 1x30}
      - {series: 'heapsoak_time_to_memory_limit_seconds{job="j", instance="a", workload="allowed", allocator="m"}', values: 600x30}
      - {series: 'heapsoak_finding{job="j", instance="a", workload="dead", allocator="m", kind="leak", allowed="false"}', values: 1x30}
      - {series: 'heapsoak_time_to_memory_limit_seconds{job="j", instance="a", workload="dead", allocator="m"}', values: 0x30}
      - {series: 'heapsoak_cell_state{job="j", instance="a", workload="dead", allocator="m", state="failed"}', values: 1x30}
      - {series: 'heapsoak_finding{job="j", instance="a", workload="meant", allocator="m", kind="leak", allowed="false"}', values: 1x30}
      - {series: 'heapsoak_time_to_memory_limit_seconds{job="j", instance="a", workload="meant", allocator="m"}', values: 600x30}
      - {series: 'heapsoak_finding{job="j", instance="a", workload="meant", allocator="m", kind="memory_limit", allowed="true"}', values: 0x30}
    alert_rule_test:
      - {eval_time: 4m, alertname: HeapsoakMemoryLimitSoon, exp_alerts: []}
      - eval_time: 10m
        alertname: HeapsoakMemoryLimitSoon
        exp_alerts:
          - exp_labels: {job: j, instance: a, workload: w, allocator: m, severity: critical}
            exp_annotations:
              summary: w on m will reach its memory limit in 1h 0m 0s.
              runbook: docs/alerts.md#heapsoakmemorylimitsoon
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakmemorylimitsoon

  - name: a run meets only the limits before its end
    interval: 1m
    input_series:
      - {series: 'heapsoak_planned_duration_seconds{job="j", instance="a"}', values: 7200x30}
      - {series: 'heapsoak_elapsed_seconds{job="j", instance="a"}', values: 0+60x30}
      - {series: 'heapsoak_finding{job="j", instance="a", workload="w", allocator="m", kind="leak", allowed="false"}', values: 1x30}
      - {series: 'heapsoak_time_to_memory_limit_seconds{job="j", instance="a", workload="w", allocator="m"}', values: 4200-60x30}
      - {series: 'heapsoak_finding{job="j", instance="a", workload="later", allocator="m", kind="leak", allowed="false"}', values: 1x30}
      - {series: 'heapsoak_time_to_memory_limit_seconds{job="j", instance="a", workload="later", allocator="m"}', values: 7500-60x30}
    alert_rule_test:
      - eval_time: 10m
        alertname: HeapsoakMemoryLimitSoon
        exp_alerts:
          - exp_labels: {job: j, instance: a, workload: w, allocator: m, severity: critical}
            exp_annotations:
              summary: w on m will reach its memory limit in 1h 0m 0s.
              runbook: docs/alerts.md#heapsoakmemorylimitsoon
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakmemorylimitsoon

  - name: a cell stays down, unless it comes back or its crash is allowed
    interval: 1m
    input_series:
      - {series: 'heapsoak_cell_up{job="j", instance="a", workload="w", allocator="m"}', values: 1 0x20}
      - {series: 'heapsoak_finding{job="j", instance="a", workload="w", allocator="m", kind="hang", allowed="true"}', values: 0x21}
      - {series: 'heapsoak_cell_up{job="j", instance="a", workload="back", allocator="m"}', values: 1x4 0x2 1x13}
      - {series: 'heapsoak_cell_up{job="j", instance="a", workload="allowed", allocator="m"}', values: 0x21}
      - {series: 'heapsoak_finding{job="j", instance="a", workload="allowed", allocator="m", kind="crash", allowed="true"}', values: 1x21}
    alert_rule_test:
      - {eval_time: 5m, alertname: HeapsoakCellDown, exp_alerts: []}
      - eval_time: 7m
        alertname: HeapsoakCellDown
        exp_alerts:
          - exp_labels: {job: j, instance: a, workload: w, allocator: m, severity: warning}
            exp_annotations:
              summary: w on m is no longer being soaked.
              runbook: docs/alerts.md#heapsoakcelldown
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakcelldown

  - name: a cell has its turn and makes no calls
    interval: 1m
    input_series:
      - {series: 'heapsoak_calls_total{job="j", instance="a", workload="w", allocator="m"}', values: 0+100x5 500x20 600+100x10}
      - {series: 'heapsoak_cell_in_turn{job="j", instance="a", workload="w", allocator="m"}', values: 1x40}
      - {series: 'heapsoak_cell_state{job="j", instance="a", workload="w", allocator="m", state="waiting"}', values: 0x40}
      - {series: 'heapsoak_calls_total{job="j", instance="a", workload="busy", allocator="m"}', values: 0+100x40}
      - {series: 'heapsoak_cell_in_turn{job="j", instance="a", workload="busy", allocator="m"}', values: 1x40}
    alert_rule_test:
      - {eval_time: 19m, alertname: HeapsoakCellStalled, exp_alerts: []}
      - {eval_time: 30m, alertname: HeapsoakCellStalled, exp_alerts: []}
      - eval_time: 21m
        alertname: HeapsoakCellStalled
        exp_alerts:
          - exp_labels: {job: j, instance: a, workload: w, allocator: m, severity: warning}
            exp_annotations:
              summary: w on m has stopped making calls.
              runbook: docs/alerts.md#heapsoakcellstalled
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakcellstalled

  - name: cells that rightly make no calls are never pending
    interval: 1m
    input_series:
      - {series: 'heapsoak_calls_total{job="j", instance="a", workload="next", allocator="m"}', values: 0x29 5+5x10}
      - {series: 'heapsoak_cell_state{job="j", instance="a", workload="next", allocator="m", state="waiting"}', values: 1x29 0x11}
      - {series: 'heapsoak_cell_in_turn{job="j", instance="a", workload="next", allocator="m"}', values: 0x29 1x11}
      - {series: 'heapsoak_calls_total{job="j", instance="a", workload="done", allocator="m"}', values: 900x40}
      - {series: 'heapsoak_cell_state{job="j", instance="a", workload="done", allocator="m", state="finished"}', values: 1x40}
      - {series: 'heapsoak_calls_total{job="j", instance="a", workload="between-turns", allocator="m"}', values: 70x40}
      - {series: 'heapsoak_cell_in_turn{job="j", instance="a", workload="between-turns", allocator="m"}', values: 0x19 1 0x19}
      - {series: 'heapsoak_calls_total{job="j", instance="a", workload="paced", allocator="m"}', values: 3x40}
      - {series: 'heapsoak_cell_in_turn{job="j", instance="a", workload="paced", allocator="m"}', values: 1x40}
      - {series: 'heapsoak_target_calls_per_second{job="j", instance="a", workload="paced", allocator="m"}', values: 0.0003x40}
      - {series: 'heapsoak_calls_total{job="j", instance="a", workload="new", allocator="m"}', values: _x30 0x5 1+1x4}
      - {series: 'heapsoak_cell_in_turn{job="j", instance="a", workload="new", allocator="m"}', values: _x30 1x10}
    promql_expr_test:
      - {expr: "count_over_time(ALERTS[40m])", eval_time: 40m, exp_samples: []}

  - name: a cell is inconclusive for longer than its window
    interval: 1m
    input_series:
      - {series: 'heapsoak_trend_window_seconds{job="j", instance="a"}', values: 1800x120}
      - {series: 'heapsoak_cell_verdict{job="j", instance="a", workload="w", allocator="m", verdict="inconclusive"}', values: 1x59 0x10}
      - {series: 'heapsoak_cell_age_seconds{job="j", instance="a", workload="w", allocator="m"}', values: 0+60x70}
    alert_rule_test:
      - {eval_time: 40m, alertname: HeapsoakCellInconclusive, exp_alerts: []}
      - {eval_time: 64m, alertname: HeapsoakCellInconclusive, exp_alerts: []}
      - eval_time: 42m
        alertname: HeapsoakCellInconclusive
        exp_alerts:
          - exp_labels: {job: j, instance: a, workload: w, allocator: m, severity: info}
            exp_annotations:
              summary: w on m has been inconclusive for a whole window.
              runbook: docs/alerts.md#heapsoakcellinconclusive
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakcellinconclusive

  - name: cells that are young, waiting, restarted or briefly in doubt are never pending
    interval: 1m
    input_series:
      - {series: 'heapsoak_trend_window_seconds{job="j", instance="a"}', values: 1800x120}
      - {series: 'heapsoak_cell_verdict{job="j", instance="a", workload="young", allocator="m", verdict="inconclusive"}', values: 1x25 0x95}
      - {series: 'heapsoak_cell_age_seconds{job="j", instance="a", workload="young", allocator="m"}', values: 0+60x120}
      - {series: 'heapsoak_cell_verdict{job="j", instance="a", workload="doubt", allocator="m", verdict="inconclusive"}', values: 0x59 1x25 0 1x25 0x7}
      - {series: 'heapsoak_cell_age_seconds{job="j", instance="a", workload="doubt", allocator="m"}', values: 0+60x120}
      - {series: 'heapsoak_cell_verdict{job="j", instance="a", workload="next", allocator="m", verdict="inconclusive"}', values: 1x110 0x10}
      - {series: 'heapsoak_cell_age_seconds{job="j", instance="a", workload="next", allocator="m"}', values: _x90 0+60x30}
      - {series: 'heapsoak_cell_verdict{job="j", instance="a", workload="restarted", allocator="m", verdict="inconclusive"}', values: 1x50 0x70}
      - {series: 'heapsoak_cell_age_seconds{job="j", instance="a", workload="restarted", allocator="m"}', values: 0+60x25 0+60x94}
      - {series: 'heapsoak_cell_verdict{job="j", instance="a", workload="ended", allocator="m", verdict="inconclusive"}', values: 1x120}
      - {series: 'heapsoak_cell_age_seconds{job="j", instance="a", workload="ended", allocator="m"}', values: 5000x120}
      - {series: 'heapsoak_cell_state{job="j", instance="a", workload="ended", allocator="m", state="finished"}', values: 1x120}
    promql_expr_test:
      - {expr: "count_over_time(ALERTS[2h])", eval_time: 2h, exp_samples: []}
