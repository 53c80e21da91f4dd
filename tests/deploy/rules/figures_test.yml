# The rate, the time to the limit and the first site in a summary.
rule_files: [../../../deploy/prometheus/rules.yml]
evaluation_interval: 1m
tests:
  - name: the figures change and outlast a failed scrape, and the alert stays the same one
    interval: 1m
    input_series:
      - {series: 'heapsoak_finding{instance="a", workload="w", allocator="m", kind="leak", allowed="false"}', values: 1x14 stale 1x4}
      - {series: 'heapsoak_finding_growth_bytes_per_hour{instance="a", workload="w", allocator="m", kind="leak"}', values: 1572864x7 2048x6 stale 2048x4}
      - {series: 'heapsoak_time_to_memory_limit_seconds{instance="a", workload="w", allocator="m"}', values: 90000x7 18000x6 stale 18000x4}
      - {series: 'heapsoak_site_growth_bytes{instance="a", workload="w", allocator="m", site="grow (a.c:1)"}', values: 900x14 stale 900x4}
      - {series: 'heapsoak_site_growth_bytes{instance="a", workload="w", allocator="m", site="keep<T> (b.cpp:2)"}', values: 100x7 5000x6 stale 5000x4}
    alert_rule_test:
      - eval_time: 6m
        alertname: HeapsoakLeak
        exp_alerts:
          - exp_labels: {instance: a, workload: w, allocator: m, kind: leak, allowed: "false", severity: warning}
            exp_annotations:
              summary: w on m leaks memory. It grows by 1.5 MiB an hour. It will reach its memory limit in 1d 1h 0m 0s. The first leak site is grow (a.c:1).
              runbook: docs/alerts.md#heapsoakleak
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakleak
      - eval_time: 15m
        alertname: HeapsoakLeak
        exp_alerts:
          - exp_labels: {instance: a, workload: w, allocator: m, kind: leak, allowed: "false", severity: warning}
            exp_annotations:
              summary: w on m leaks memory. It grows by 2 KiB an hour. It will reach its memory limit in 5h 0m 0s. The first leak site is keep<T> (b.cpp:2).
              runbook: docs/alerts.md#heapsoakleak
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakleak
    promql_expr_test:
      - expr: sum(count_over_time(ALERTS{alertstate="firing"}[30m]))
        eval_time: 20m
        exp_samples: [{labels: "{}", value: 16}]

  - name: each kind has its own rate, and only a leak has a site
    interval: 1m
    input_series:
      - {series: 'heapsoak_finding{instance="a", workload="w", allocator="m", kind="leak", allowed="false"}', values: 1x20}
      - {series: 'heapsoak_finding{instance="a", workload="w", allocator="m", kind="fragmentation", allowed="false"}', values: 1x20}
      - {series: 'heapsoak_finding{instance="a", workload="w", allocator="m", kind="off_heap_growth", allowed="false"}', values: 1x20}
      - {series: 'heapsoak_finding{instance="a", workload="w", allocator="m", kind="growth", allowed="false"}', values: 1x20}
      - {series: 'heapsoak_finding_growth_bytes_per_hour{instance="a", workload="w", allocator="m", kind="leak"}', values: 500x20}
      - {series: 'heapsoak_finding_growth_bytes_per_hour{instance="a", workload="w", allocator="m", kind="fragmentation"}', values: 3221225472x20}
      - {series: 'heapsoak_finding_growth_bytes_per_hour{instance="a", workload="w", allocator="m", kind="off_heap_growth"}', values: 1048576x20}
      - {series: 'heapsoak_finding_growth_bytes_per_hour{instance="a", workload="w", allocator="m", kind="growth"}', values: 10240x20}
      - {series: 'heapsoak_time_to_memory_limit_seconds{instance="a", workload="w", allocator="m"}', values: 600x20}
      - {series: 'heapsoak_site_growth_bytes{instance="a", workload="w", allocator="m", site="grow"}', values: 900x20}
    alert_rule_test:
      - eval_time: 6m
        alertname: HeapsoakLeak
        exp_alerts:
          - exp_labels: {instance: a, workload: w, allocator: m, kind: leak, allowed: "false", severity: warning}
            exp_annotations:
              summary: w on m leaks memory. It grows by 500 B an hour. It will reach its memory limit in 10m 0s. The first leak site is grow.
              runbook: docs/alerts.md#heapsoakleak
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakleak
      - eval_time: 6m
        alertname: HeapsoakFragmentation
        exp_alerts:
          - exp_labels: {instance: a, workload: w, allocator: m, kind: fragmentation, allowed: "false", severity: warning}
            exp_annotations:
              summary: w on m fragments the heap. It grows by 3 GiB an hour. It will reach its memory limit in 10m 0s.
              runbook: docs/alerts.md#heapsoakfragmentation
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakfragmentation
      - eval_time: 6m
        alertname: HeapsoakOffHeapGrowth
        exp_alerts:
          - exp_labels: {instance: a, workload: w, allocator: m, kind: off_heap_growth, allowed: "false", severity: warning}
            exp_annotations:
              summary: w on m keeps growing outside the heap. It grows by 1 MiB an hour. It will reach its memory limit in 10m 0s.
              runbook: docs/alerts.md#heapsoakoffheapgrowth
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakoffheapgrowth
      - eval_time: 6m
        alertname: HeapsoakGrowth
        exp_alerts:
          - exp_labels: {instance: a, workload: w, allocator: m, kind: growth, allowed: "false", severity: warning}
            exp_annotations:
              summary: w on m keeps growing. It grows by 10 KiB an hour. It will reach its memory limit in 10m 0s.
              runbook: docs/alerts.md#heapsoakgrowth
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakgrowth
      - eval_time: 6m
        alertname: HeapsoakMemoryLimitSoon
        exp_alerts:
          - exp_labels: {instance: a, workload: w, allocator: m, severity: critical}
            exp_annotations:
              summary: w on m will reach its memory limit in 10m 0s. It grows by 3 GiB an hour. The first leak site is grow.
              runbook: docs/alerts.md#heapsoakmemorylimitsoon
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakmemorylimitsoon

  - name: a figure is given only where it is known
    interval: 1m
    input_series:
      - {series: 'heapsoak_finding{instance="a", workload="rate", allocator="m", kind="leak", allowed="false"}', values: 1x20}
      - {series: 'heapsoak_finding_growth_bytes_per_hour{instance="a", workload="rate", allocator="m", kind="leak"}', values: 1024x20}
      - {series: 'heapsoak_finding{instance="a", workload="site", allocator="m", kind="leak", allowed="false"}', values: 1x20}
      - {series: 'heapsoak_finding_growth_bytes_per_hour{instance="a", workload="site", allocator="m", kind="leak"}', values: 0x20}
      - {series: 'heapsoak_site_growth_bytes{instance="a", workload="site", allocator="m", site="grow"}', values: 900x20}
      - {series: 'heapsoak_finding{instance="a", workload="full", allocator="m", kind="leak", allowed="false"}', values: 1x20}
      - {series: 'heapsoak_time_to_memory_limit_seconds{instance="a", workload="full", allocator="m"}', values: 0x20}
      - {series: 'heapsoak_finding{instance="a", workload="once", allocator="m", kind="leak", allowed="false"}', values: 1x20}
      - {series: 'heapsoak_time_to_memory_limit_seconds{instance="a", workload="once", allocator="m"}', values: 90000x2 stale}
    alert_rule_test:
      - eval_time: 6m
        alertname: HeapsoakLeak
        exp_alerts:
          - exp_labels: {instance: a, workload: rate, allocator: m, kind: leak, allowed: "false", severity: warning}
            exp_annotations:
              summary: rate on m leaks memory. It grows by 1 KiB an hour.
              runbook: docs/alerts.md#heapsoakleak
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakleak
          - exp_labels: {instance: a, workload: site, allocator: m, kind: leak, allowed: "false", severity: warning}
            exp_annotations:
              summary: site on m leaks memory. The first leak site is grow.
              runbook: docs/alerts.md#heapsoakleak
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakleak
          - exp_labels: {instance: a, workload: full, allocator: m, kind: leak, allowed: "false", severity: warning}
            exp_annotations:
              summary: full on m leaks memory. It has reached its memory limit.
              runbook: docs/alerts.md#heapsoakleak
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakleak
          - exp_labels: {instance: a, workload: once, allocator: m, kind: leak, allowed: "false", severity: warning}
            exp_annotations:
              summary: once on m leaks memory.
              runbook: docs/alerts.md#heapsoakleak
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakleak

  - name: a night takes no figures from cells that differ in any label
    interval: 1m
    input_series:
      - {series: 'heapsoak_finding{instance="a", workload="w", allocator="m", branch="x", kind="leak", allowed="false"}', values: 1x20}
      - {series: 'heapsoak_finding_growth_bytes_per_hour{instance="a", workload="w", allocator="m", branch="y", kind="leak"}', values: 1024x20}
      - {series: 'heapsoak_finding_growth_bytes_per_hour{instance="b", workload="w", allocator="m", branch="x", kind="leak"}', values: 1024x20}
      - {series: 'heapsoak_finding_growth_bytes_per_hour{instance="a", workload="v", allocator="m", branch="x", kind="leak"}', values: 1024x20}
      - {series: 'heapsoak_finding_growth_bytes_per_hour{instance="a", workload="w", allocator="n", branch="x", kind="leak"}', values: 1024x20}
      - {series: 'heapsoak_time_to_memory_limit_seconds{instance="a", workload="w", allocator="m"}', values: 90000x20}
      - {series: 'heapsoak_site_growth_bytes{instance="a", workload="w", allocator="m", site="grow"}', values: 900x20}
    alert_rule_test:
      - eval_time: 6m
        alertname: HeapsoakLeak
        exp_alerts:
          - exp_labels: {instance: a, workload: w, allocator: m, branch: x, kind: leak, allowed: "false", severity: warning}
            exp_annotations:
              summary: w on m leaks memory.
              runbook: docs/alerts.md#heapsoakleak
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakleak

  - name: a name stays text
    interval: 1m
    input_series:
      - {series: 'heapsoak_finding{instance="a", workload="a\"} or \\d %s {{.}} é\ufffd", allocator="m", kind="leak", allowed="false"}', values: 1x20}
      - {series: 'heapsoak_finding_growth_bytes_per_hour{instance="a", workload="a\"} or \\d %s {{.}} é\ufffd", allocator="m", kind="leak"}', values: 1024x20}
      - {series: 'heapsoak_time_to_memory_limit_seconds{instance="a", workload="a\"} or \\d %s {{.}} é\ufffd", allocator="m"}', values: 90000x20}
      - {series: 'heapsoak_site_growth_bytes{instance="a", workload="a\"} or \\d %s {{.}} é\ufffd", allocator="m", site="operator\"\"_x %d"}', values: 900x20}
    alert_rule_test:
      - eval_time: 6m
        alertname: HeapsoakLeak
        exp_alerts:
          - exp_labels: {instance: a, workload: 'a"} or \d %s {{.}} é�', allocator: m, kind: leak, allowed: "false", severity: warning}
            exp_annotations:
              summary: 'a"} or \d %s {{.}} é� on m leaks memory. It grows by 1 KiB an hour. It will reach its memory limit in 1d 1h 0m 0s. The first leak site is operator""_x %d.'
              runbook: docs/alerts.md#heapsoakleak
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakleak

  - name: a resource has its own limit, and none of memory's figures
    interval: 1m
    input_series:
      - {series: 'heapsoak_finding{instance="a", workload="w", allocator="m", kind="resource_leak", allowed="false"}', values: 1x20}
      - {series: 'heapsoak_time_to_resource_limit_seconds{instance="a", workload="w", allocator="m", resource="descriptors"}', values: 7200x7 0x12}
      - {series: 'heapsoak_resources{instance="a", workload="w", allocator="m", resource="descriptors"}', values: 0+10x20}
      - {series: 'heapsoak_resources{instance="a", workload="w", allocator="m", resource="threads"}', values: 900x20}
      - {series: 'heapsoak_finding_growth_bytes_per_hour{instance="a", workload="w", allocator="m", kind="leak"}', values: 1024x20}
      - {series: 'heapsoak_time_to_memory_limit_seconds{instance="a", workload="w", allocator="m"}', values: 90000x20}
      - {series: 'heapsoak_site_growth_bytes{instance="a", workload="w", allocator="m", site="grow"}', values: 900x20}
    alert_rule_test:
      - eval_time: 6m
        alertname: HeapsoakResourceLeak
        exp_alerts:
          - exp_labels: {instance: a, workload: w, allocator: m, kind: resource_leak, allowed: "false", severity: warning}
            exp_annotations:
              summary: w on m leaks descriptors, mappings, threads, processes or goroutines. Its descriptors rise by 600 an hour. Its descriptors will reach their limit in 2h 0m 0s.
              runbook: docs/alerts.md#heapsoakresourceleak
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakresourceleak
      - eval_time: 10m
        alertname: HeapsoakResourceLeak
        exp_alerts:
          - exp_labels: {instance: a, workload: w, allocator: m, kind: resource_leak, allowed: "false", severity: warning}
            exp_annotations:
              summary: w on m leaks descriptors, mappings, threads, processes or goroutines. Its descriptors rise by 600 an hour. Its descriptors have reached their limit.
              runbook: docs/alerts.md#heapsoakresourceleak
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakresourceleak
