# A host's services, whose series come and go.
rule_files: [../../../deploy/prometheus/rules.yml]
evaluation_interval: 15s
tests:
  - name: an alert names the service that leaks, and one that has gone and aged out fires none
    interval: 1m
    input_series:
      - {series: 'heapsoak_finding{job="j", instance="node-1", workload="shop/web-0/app", allocator="glibc", kind="leak", allowed="false"}', values: 1x20}
      - {series: 'heapsoak_time_to_memory_limit_seconds{job="j", instance="node-1", workload="shop/web-0/app", allocator="glibc"}', values: 86400x20}
      - {series: 'heapsoak_finding{job="j", instance="node-1", workload="cron", allocator="glibc", kind="leak", allowed="false"}', values: 0x20}
      - {series: 'heapsoak_cell_up{job="j", instance="node-1", workload="backup", allocator="glibc"}', values: 1 1 0 0 stale}
    alert_rule_test:
      - eval_time: 10m
        alertname: HeapsoakLeak
        exp_alerts:
          - exp_labels: {job: j, instance: node-1, workload: shop/web-0/app, allocator: glibc, kind: leak, allowed: "false", severity: warning}
            exp_annotations:
              summary: shop/web-0/app on glibc leaks memory. It will reach its memory limit in 1d 0h 0m 0s.
              runbook: docs/alerts.md#heapsoakleak
              runbook_url: file:///usr/share/doc/heapsoak/docs/alerts.md#heapsoakleak
      - {eval_time: 7m, alertname: HeapsoakCellDown, exp_alerts: []}
      - {eval_time: 8m, alertname: HeapsoakCellDown, exp_alerts: []}
