# Each finding holds from minute 3 to 13, with a failed scrape at minute 10. Where it is allowed, nothing fires.
rule_files: [../../../deploy/prometheus/rules.yml]
evaluation_interval: 1m
tests:
  - name: leak
    interval: 1m
    input_series:
      - {series: 'heapsoak_finding{job="j", instance="a", workload="w", allocator="m", kind="leak", allowed="false"}', values: 0x2 1x6 stale 1x2 0x3}
      - {series: 'heapsoak_finding{job="j", instance="a", workload="v", allocator="m", kind="leak", allowed="true"}', values: 1x17}
    alert_rule_test:
      - {eval_time: 7m, alertname: HeapsoakLeak, exp_alerts: []}
      - {eval_time: 14m, alertname: HeapsoakLeak, exp_alerts: []}
      - eval_time: 11m
        alertname: HeapsoakLeak
        exp_alerts:
          - exp_labels: {job: j, instance: a, workload: w, allocator: m, kind: leak, allowed: "false", severity: warning}
            exp_annotations:
              summary: w on m leaks memory.
              runbook: docs/alerts.md#heapsoakleak
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakleak

  - name: fragmentation
    interval: 1m
    input_series:
      - {series: 'heapsoak_finding{job="j", instance="a", workload="w", allocator="m", kind="fragmentation", allowed="false"}', values: 0x2 1x6 stale 1x2 0x3}
      - {series: 'heapsoak_finding{job="j", instance="a", workload="v", allocator="m", kind="fragmentation", allowed="true"}', values: 1x17}
    alert_rule_test:
      - {eval_time: 7m, alertname: HeapsoakFragmentation, exp_alerts: []}
      - {eval_time: 14m, alertname: HeapsoakFragmentation, exp_alerts: []}
      - eval_time: 11m
        alertname: HeapsoakFragmentation
        exp_alerts:
          - exp_labels: {job: j, instance: a, workload: w, allocator: m, kind: fragmentation, allowed: "false", severity: warning}
            exp_annotations:
              summary: w on m fragments the heap.
              runbook: docs/alerts.md#heapsoakfragmentation
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakfragmentation

  - name: off_heap_growth
    interval: 1m
    input_series:
      - {series: 'heapsoak_finding{job="j", instance="a", workload="w", allocator="m", kind="off_heap_growth", allowed="false"}', values: 0x2 1x6 stale 1x2 0x3}
      - {series: 'heapsoak_finding{job="j", instance="a", workload="v", allocator="m", kind="off_heap_growth", allowed="true"}', values: 1x17}
    alert_rule_test:
      - {eval_time: 7m, alertname: HeapsoakOffHeapGrowth, exp_alerts: []}
      - {eval_time: 14m, alertname: HeapsoakOffHeapGrowth, exp_alerts: []}
      - eval_time: 11m
        alertname: HeapsoakOffHeapGrowth
        exp_alerts:
          - exp_labels: {job: j, instance: a, workload: w, allocator: m, kind: off_heap_growth, allowed: "false", severity: warning}
            exp_annotations:
              summary: w on m keeps growing outside the heap.
              runbook: docs/alerts.md#heapsoakoffheapgrowth
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakoffheapgrowth

  - name: resource_leak
    interval: 1m
    input_series:
      - {series: 'heapsoak_finding{job="j", instance="a", workload="w", allocator="m", kind="resource_leak", allowed="false"}', values: 0x2 1x6 stale 1x2 0x3}
      - {series: 'heapsoak_finding{job="j", instance="a", workload="v", allocator="m", kind="resource_leak", allowed="true"}', values: 1x17}
    alert_rule_test:
      - {eval_time: 7m, alertname: HeapsoakResourceLeak, exp_alerts: []}
      - {eval_time: 14m, alertname: HeapsoakResourceLeak, exp_alerts: []}
      - eval_time: 11m
        alertname: HeapsoakResourceLeak
        exp_alerts:
          - exp_labels: {job: j, instance: a, workload: w, allocator: m, kind: resource_leak, allowed: "false", severity: warning}
            exp_annotations:
              summary: "w on m leaks descriptors, mappings, threads, processes or goroutines."
              runbook: docs/alerts.md#heapsoakresourceleak
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakresourceleak

  - name: growth
    interval: 1m
    input_series:
      - {series: 'heapsoak_finding{job="j", instance="a", workload="w", allocator="m", kind="growth", allowed="false"}', values: 0x2 1x6 stale 1x2 0x3}
      - {series: 'heapsoak_finding{job="j", instance="a", workload="v", allocator="m", kind="growth", allowed="true"}', values: 1x17}
    alert_rule_test:
      - {eval_time: 7m, alertname: HeapsoakGrowth, exp_alerts: []}
      - {eval_time: 14m, alertname: HeapsoakGrowth, exp_alerts: []}
      - eval_time: 11m
        alertname: HeapsoakGrowth
        exp_alerts:
          - exp_labels: {job: j, instance: a, workload: w, allocator: m, kind: growth, allowed: "false", severity: warning}
            exp_annotations:
              summary: w on m keeps growing.
              runbook: docs/alerts.md#heapsoakgrowth
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakgrowth

  - name: bloat
    interval: 1m
    input_series:
      - {series: 'heapsoak_finding{job="j", instance="a", workload="w", allocator="m", kind="bloat", allowed="false"}', values: 0x2 1x6 stale 1x2 0x3}
      - {series: 'heapsoak_finding{job="j", instance="a", workload="v", allocator="m", kind="bloat", allowed="true"}', values: 1x17}
    alert_rule_test:
      - {eval_time: 7m, alertname: HeapsoakBloat, exp_alerts: []}
      - {eval_time: 14m, alertname: HeapsoakBloat, exp_alerts: []}
      - eval_time: 11m
        alertname: HeapsoakBloat
        exp_alerts:
          - exp_labels: {job: j, instance: a, workload: w, allocator: m, kind: bloat, allowed: "false", severity: warning}
            exp_annotations:
              summary: w on m holds far more memory than it uses.
              runbook: docs/alerts.md#heapsoakbloat
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakbloat

  - name: slowdown
    interval: 1m
    input_series:
      - {series: 'heapsoak_finding{job="j", instance="a", workload="w", allocator="m", kind="slowdown", allowed="false"}', values: 0x2 1x6 stale 1x2 0x3}
      - {series: 'heapsoak_finding{job="j", instance="a", workload="v", allocator="m", kind="slowdown", allowed="true"}', values: 1x17}
    alert_rule_test:
      - {eval_time: 7m, alertname: HeapsoakSlowdown, exp_alerts: []}
      - {eval_time: 14m, alertname: HeapsoakSlowdown, exp_alerts: []}
      - eval_time: 11m
        alertname: HeapsoakSlowdown
        exp_alerts:
          - exp_labels: {job: j, instance: a, workload: w, allocator: m, kind: slowdown, allowed: "false", severity: warning}
            exp_annotations:
              summary: w on m gets slower as it ages.
              runbook: docs/alerts.md#heapsoakslowdown
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakslowdown

  - name: budget
    interval: 1m
    input_series:
      - {series: 'heapsoak_finding{job="j", instance="a", workload="w", allocator="m", kind="budget", allowed="false"}', values: 0x2 1x6 stale 1x2 0x3}
      - {series: 'heapsoak_finding{job="j", instance="a", workload="v", allocator="m", kind="budget", allowed="true"}', values: 1x17}
    alert_rule_test:
      - {eval_time: 7m, alertname: HeapsoakBudget, exp_alerts: []}
      - {eval_time: 14m, alertname: HeapsoakBudget, exp_alerts: []}
      - eval_time: 11m
        alertname: HeapsoakBudget
        exp_alerts:
          - exp_labels: {job: j, instance: a, workload: w, allocator: m, kind: budget, allowed: "false", severity: warning}
            exp_annotations:
              summary: w on m is over its budget.
              runbook: docs/alerts.md#heapsoakbudget
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakbudget

  - name: regression
    interval: 1m
    input_series:
      - {series: 'heapsoak_finding{job="j", instance="a", workload="w", allocator="m", kind="regression", allowed="false"}', values: 0x2 1x6 stale 1x2 0x3}
      - {series: 'heapsoak_finding{job="j", instance="a", workload="v", allocator="m", kind="regression", allowed="true"}', values: 1x17}
    alert_rule_test:
      - {eval_time: 7m, alertname: HeapsoakRegression, exp_alerts: []}
      - {eval_time: 14m, alertname: HeapsoakRegression, exp_alerts: []}
      - eval_time: 11m
        alertname: HeapsoakRegression
        exp_alerts:
          - exp_labels: {job: j, instance: a, workload: w, allocator: m, kind: regression, allowed: "false", severity: warning}
            exp_annotations:
              summary: w on m is worse than its baseline.
              runbook: docs/alerts.md#heapsoakregression
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakregression

  - name: crash
    interval: 1m
    input_series:
      - {series: 'heapsoak_finding{job="j", instance="a", workload="w", allocator="m", kind="crash", allowed="false"}', values: 0x2 1x6 stale 1x2 0x3}
      - {series: 'heapsoak_finding{job="j", instance="a", workload="v", allocator="m", kind="crash", allowed="true"}', values: 1x17}
    alert_rule_test:
      - {eval_time: 3m, alertname: HeapsoakCrash, exp_alerts: []}
      - {eval_time: 14m, alertname: HeapsoakCrash, exp_alerts: []}
      - eval_time: 11m
        alertname: HeapsoakCrash
        exp_alerts:
          - exp_labels: {job: j, instance: a, workload: w, allocator: m, kind: crash, allowed: "false", severity: critical}
            exp_annotations:
              summary: w on m crashed.
              runbook: docs/alerts.md#heapsoakcrash
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakcrash

  - name: hang
    interval: 1m
    input_series:
      - {series: 'heapsoak_finding{job="j", instance="a", workload="w", allocator="m", kind="hang", allowed="false"}', values: 0x2 1x6 stale 1x2 0x3}
      - {series: 'heapsoak_finding{job="j", instance="a", workload="v", allocator="m", kind="hang", allowed="true"}', values: 1x17}
    alert_rule_test:
      - {eval_time: 3m, alertname: HeapsoakHang, exp_alerts: []}
      - {eval_time: 14m, alertname: HeapsoakHang, exp_alerts: []}
      - eval_time: 11m
        alertname: HeapsoakHang
        exp_alerts:
          - exp_labels: {job: j, instance: a, workload: w, allocator: m, kind: hang, allowed: "false", severity: critical}
            exp_annotations:
              summary: w on m hung.
              runbook: docs/alerts.md#heapsoakhang
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakhang

  - name: memory_limit
    interval: 1m
    input_series:
      - {series: 'heapsoak_finding{job="j", instance="a", workload="w", allocator="m", kind="memory_limit", allowed="false"}', values: 0x2 1x6 stale 1x2 0x3}
      - {series: 'heapsoak_finding{job="j", instance="a", workload="v", allocator="m", kind="memory_limit", allowed="true"}', values: 1x17}
    alert_rule_test:
      - {eval_time: 3m, alertname: HeapsoakMemoryLimit, exp_alerts: []}
      - {eval_time: 14m, alertname: HeapsoakMemoryLimit, exp_alerts: []}
      - eval_time: 11m
        alertname: HeapsoakMemoryLimit
        exp_alerts:
          - exp_labels: {job: j, instance: a, workload: w, allocator: m, kind: memory_limit, allowed: "false", severity: critical}
            exp_annotations:
              summary: w on m was stopped at its memory limit.
              runbook: docs/alerts.md#heapsoakmemorylimit
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakmemorylimit

  - name: error
    interval: 1m
    input_series:
      - {series: 'heapsoak_finding{job="j", instance="a", workload="w", allocator="m", kind="error", allowed="false"}', values: 0x2 1x6 stale 1x2 0x3}
      - {series: 'heapsoak_finding{job="j", instance="a", workload="v", allocator="m", kind="error", allowed="true"}', values: 1x17}
    alert_rule_test:
      - {eval_time: 3m, alertname: HeapsoakError, exp_alerts: []}
      - {eval_time: 14m, alertname: HeapsoakError, exp_alerts: []}
      - eval_time: 11m
        alertname: HeapsoakError
        exp_alerts:
          - exp_labels: {job: j, instance: a, workload: w, allocator: m, kind: error, allowed: "false", severity: critical}
            exp_annotations:
              summary: w on m had errors.
              runbook: docs/alerts.md#heapsoakerror
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakerror

  - name: growth waits until a service has stopped filling
    interval: 1m
    input_series:
      - {series: 'heapsoak_finding{job="j", instance="a", workload="w", allocator="m", kind="leak", allowed="false"}', values: 1x80}
      - {series: 'heapsoak_finding{job="j", instance="a", workload="w", allocator="m", kind="fragmentation", allowed="false"}', values: 1x80}
      - {series: 'heapsoak_finding{job="j", instance="a", workload="w", allocator="m", kind="off_heap_growth", allowed="false"}', values: 1x80}
      - {series: 'heapsoak_finding{job="j", instance="a", workload="w", allocator="m", kind="resource_leak", allowed="false"}', values: 1x80}
      - {series: 'heapsoak_finding{job="j", instance="a", workload="w", allocator="m", kind="growth", allowed="false"}', values: 1x80}
      - {series: 'heapsoak_cell_filling{job="j", instance="a", workload="w", allocator="m"}', values: 1x30 stale 1x27 0x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{kind!=""})', eval_time: 31m, exp_samples: []}
      - {expr: 'count(ALERTS{kind!=""})', eval_time: 59m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing", kind!=""})', eval_time: 66m, exp_samples: [{labels: '{}', value: 5}]}
