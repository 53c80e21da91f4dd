# Recording rules and alerts for heapsoak, for Prometheus 2.42 and later. docs/alerts.md explains each.
# No rule drops a label of the target, so several daemons can share one Prometheus.
groups:
  - name: heapsoak-settings
    rules:
      # Every runbook_url starts with this address of docs/alerts.md. The default is the Debian package's copy.
      - record: heapsoak:runbook:info
        expr: vector(1)
        labels:
          url: file:///usr/share/doc/heapsoak/docs/alerts.md

  - name: heapsoak-records
    rules:
      - record: cell:heapsoak_calls:rate5m
        expr: rate(heapsoak_calls_total[5m])
      - record: cell:heapsoak_call_duration_seconds:mean5m
        expr: rate(heapsoak_call_duration_seconds_sum[5m]) / (rate(heapsoak_call_duration_seconds_count[5m]) > 0)
      # The comparison drops the NaN of a cell that made no calls.
      - record: cell:heapsoak_call_duration_seconds:p50_5m
        expr: histogram_quantile(0.5, rate(heapsoak_call_duration_seconds_bucket[5m])) >= 0
      - record: cell:heapsoak_call_duration_seconds:p99_5m
        expr: histogram_quantile(0.99, rate(heapsoak_call_duration_seconds_bucket[5m])) >= 0
      - record: cell:heapsoak_allocations_per_call:ratio_rate5m
        expr: rate(heapsoak_allocations_total[5m]) / (rate(heapsoak_counted_calls_total[5m]) > 0)
      - record: cell:heapsoak_resident_per_live_bytes:ratio
        expr: heapsoak_resident_bytes / (heapsoak_live_bytes > 0)
      - record: cell:heapsoak_resident_per_limit_bytes:ratio
        expr: heapsoak_resident_bytes / heapsoak_memory_limit_bytes

  # These repeat heapsoak's own verdict. last_over_time carries an alert over a failed scrape, and still
  # resolves it with the first 0. Growth wakes nobody while a service may still be filling its caches.
  - name: heapsoak-findings
    rules:
      - alert: HeapsoakLeak
        expr: |
          last_over_time(heapsoak_finding{kind="leak", allowed="false"}[2m]) == 1
          unless ignoring (kind, allowed) last_over_time(heapsoak_cell_filling[2m]) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          # Shared by the alerts about something that rises. The figures are looked up here, since as labels they
          # would make a new alert with each change. %+q keeps a name text inside a query.
          summary: &with-figures |-
            {{- $kind := $labels.kind }}
            {{- $cell := "" }}
            {{- range $name, $text := $labels }}
              {{- if and (match `^[a-zA-Z]\w*$` $name) (ne $name "kind") (ne $name "allowed") }}
                {{- $cell = printf "%s%s=%+q," $cell $name $text }}
              {{- end }}
            {{- end }}

            {{- $labels.workload }} on {{ $labels.allocator }}
            {{- if eq $kind "leak" }} leaks memory.
            {{- else if eq $kind "fragmentation" }} fragments the heap.
            {{- else if eq $kind "off_heap_growth" }} keeps growing outside the heap.
            {{- else if eq $kind "growth" }} keeps growing.
            {{- else if eq $kind "resource_leak" }} leaks descriptors, mappings, threads, processes or goroutines.
            {{- else }} will reach its memory limit in {{ $value | humanizeDuration }}.
            {{- end }}

            {{- $rates := printf "heapsoak_finding_growth_bytes_per_hour{%s kind=~%q}" $cell (or $kind ".+") }}
            {{- range printf "max(last_over_time(%s[2m])) > 0" $rates | query }}
              {{- $size := humanize1024 .Value | reReplaceAll "k" "K" | reReplaceAll "([A-Z]i)?$" " ${1}B" }}
              {{- printf " It grows by %s an hour." $size }}
            {{- end }}

            {{- if eq $kind "resource_leak" }}
              {{- range printf "topk(1, deriv(heapsoak_resources{%s}[5m]) * 3600 >= 1)" $cell | query }}
                {{- printf " Its %s rise by %.0f an hour." .Labels.resource .Value }}
              {{- end }}
              {{- range printf "bottomk(1, last_over_time(heapsoak_time_to_resource_limit_seconds{%s}[2m]))" $cell | query }}
                {{- if gt .Value 0.0 }} Its {{ .Labels.resource }} will reach their limit in {{ humanizeDuration .Value }}.
                {{- else }} Its {{ .Labels.resource }} have reached their limit.
                {{- end }}
              {{- end }}
            {{- else if $kind }}
              {{- range printf "min(last_over_time(heapsoak_time_to_memory_limit_seconds{%s}[2m]))" $cell | query }}
                {{- if gt .Value 0.0 }} It will reach its memory limit in {{ humanizeDuration .Value }}.
                {{- else }} It has reached its memory limit.
                {{- end }}
              {{- end }}
            {{- end }}

            {{- if eq $kind "leak" "" }}
              {{- range printf "topk(1, last_over_time(heapsoak_site_growth_bytes{%s}[2m]))" $cell | query }}
                {{- printf " The first leak site is %s." .Labels.site }}
              {{- end }}
            {{- end }}
          runbook: docs/alerts.md#heapsoakleak
          runbook_url: '{{ with query "heapsoak:runbook:info" }}{{ first . | label "url" }}{{ end }}#heapsoakleak'

      - alert: HeapsoakFragmentation
        expr: |
          last_over_time(heapsoak_finding{kind="fragmentation", allowed="false"}[2m]) == 1
          unless ignoring (kind, allowed) last_over_time(heapsoak_cell_filling[2m]) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: *with-figures
          runbook: docs/alerts.md#heapsoakfragmentation
          runbook_url: '{{ with query "heapsoak:runbook:info" }}{{ first . | label "url" }}{{ end }}#heapsoakfragmentation'

      - alert: HeapsoakOffHeapGrowth
        expr: |
          last_over_time(heapsoak_finding{kind="off_heap_growth", allowed="false"}[2m]) == 1
          unless ignoring (kind, allowed) last_over_time(heapsoak_cell_filling[2m]) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: *with-figures
          runbook: docs/alerts.md#heapsoakoffheapgrowth
          runbook_url: '{{ with query "heapsoak:runbook:info" }}{{ first . | label "url" }}{{ end }}#heapsoakoffheapgrowth'

      - alert: HeapsoakResourceLeak
        expr: |
          last_over_time(heapsoak_finding{kind="resource_leak", allowed="false"}[2m]) == 1
          unless ignoring (kind, allowed) last_over_time(heapsoak_cell_filling[2m]) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: *with-figures
          runbook: docs/alerts.md#heapsoakresourceleak
          runbook_url: '{{ with query "heapsoak:runbook:info" }}{{ first . | label "url" }}{{ end }}#heapsoakresourceleak'

      - alert: HeapsoakGrowth
        expr: |
          last_over_time(heapsoak_finding{kind="growth", allowed="false"}[2m]) == 1
          unless ignoring (kind, allowed) last_over_time(heapsoak_cell_filling[2m]) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: *with-figures
          runbook: docs/alerts.md#heapsoakgrowth
          runbook_url: '{{ with query "heapsoak:runbook:info" }}{{ first . | label "url" }}{{ end }}#heapsoakgrowth'

      - alert: HeapsoakBloat
        expr: last_over_time(heapsoak_finding{kind="bloat", allowed="false"}[2m]) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.workload }} on {{ $labels.allocator }} holds far more memory than it uses."
          runbook: docs/alerts.md#heapsoakbloat
          runbook_url: '{{ with query "heapsoak:runbook:info" }}{{ first . | label "url" }}{{ end }}#heapsoakbloat'

      - alert: HeapsoakSlowdown
        expr: last_over_time(heapsoak_finding{kind="slowdown", allowed="false"}[2m]) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.workload }} on {{ $labels.allocator }} gets slower as it ages."
          runbook: docs/alerts.md#heapsoakslowdown
          runbook_url: '{{ with query "heapsoak:runbook:info" }}{{ first . | label "url" }}{{ end }}#heapsoakslowdown'

      - alert: HeapsoakBudget
        expr: last_over_time(heapsoak_finding{kind="budget", allowed="false"}[2m]) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.workload }} on {{ $labels.allocator }} is over its budget."
          runbook: docs/alerts.md#heapsoakbudget
          runbook_url: '{{ with query "heapsoak:runbook:info" }}{{ first . | label "url" }}{{ end }}#heapsoakbudget'

      - alert: HeapsoakRegression
        expr: last_over_time(heapsoak_finding{kind="regression", allowed="false"}[2m]) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.workload }} on {{ $labels.allocator }} is worse than its baseline.
            {{- with printf "heapsoak_night_commits_info{instance=%q,workload=%q,allocator=%q}"
            $labels.instance $labels.workload $labels.allocator | query }}
            The commits since then are {{ first . | label "range" }}.{{ end }}
          runbook: docs/alerts.md#heapsoakregression
          runbook_url: '{{ with query "heapsoak:runbook:info" }}{{ first . | label "url" }}{{ end }}#heapsoakregression'

      - alert: HeapsoakCrash
        expr: last_over_time(heapsoak_finding{kind="crash", allowed="false"}[2m]) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.workload }} on {{ $labels.allocator }} crashed."
          runbook: docs/alerts.md#heapsoakcrash
          runbook_url: '{{ with query "heapsoak:runbook:info" }}{{ first . | label "url" }}{{ end }}#heapsoakcrash'

      - alert: HeapsoakHang
        expr: last_over_time(heapsoak_finding{kind="hang", allowed="false"}[2m]) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.workload }} on {{ $labels.allocator }} hung."
          runbook: docs/alerts.md#heapsoakhang
          runbook_url: '{{ with query "heapsoak:runbook:info" }}{{ first . | label "url" }}{{ end }}#heapsoakhang'

      - alert: HeapsoakMemoryLimit
        expr: last_over_time(heapsoak_finding{kind="memory_limit", allowed="false"}[2m]) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.workload }} on {{ $labels.allocator }} was stopped at its memory limit."
          runbook: docs/alerts.md#heapsoakmemorylimit
          runbook_url: '{{ with query "heapsoak:runbook:info" }}{{ first . | label "url" }}{{ end }}#heapsoakmemorylimit'

      - alert: HeapsoakError
        expr: last_over_time(heapsoak_finding{kind="error", allowed="false"}[2m]) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.workload }} on {{ $labels.allocator }} had errors."
          runbook: docs/alerts.md#heapsoakerror
          runbook_url: '{{ with query "heapsoak:runbook:info" }}{{ first . | label "url" }}{{ end }}#heapsoakerror'

  - name: heapsoak-cells
    rules:
      # Not for growth that is allowed, a process that has ended, or a run that will end first.
      - alert: HeapsoakMemoryLimitSoon
        expr: |
          last_over_time(heapsoak_time_to_memory_limit_seconds[2m]) < 4 * 3600
          and ignoring (kind, allowed)
            last_over_time(heapsoak_finding{kind=~"leak|fragmentation|off_heap_growth|growth", allowed="false"}[2m]) == 1
          unless ignoring (kind, allowed) heapsoak_finding{kind="memory_limit", allowed="true"}
          unless ignoring (state) heapsoak_cell_state{state!="running"} == 1
          unless heapsoak_time_to_memory_limit_seconds
            > ignoring (workload, allocator) group_left () (heapsoak_planned_duration_seconds - heapsoak_elapsed_seconds)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: *with-figures
          runbook: docs/alerts.md#heapsoakmemorylimitsoon
          runbook_url: '{{ with query "heapsoak:runbook:info" }}{{ first . | label "url" }}{{ end }}#heapsoakmemorylimitsoon'

      - alert: HeapsoakCellDown
        expr: |
          last_over_time(heapsoak_cell_up[2m]) == 0
          unless ignoring (kind, allowed)
            last_over_time(heapsoak_finding{kind=~"crash|hang|memory_limit|error", allowed="true"}[2m]) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.workload }} on {{ $labels.allocator }} is no longer being soaked."
          runbook: docs/alerts.md#heapsoakcelldown
          runbook_url: '{{ with query "heapsoak:runbook:info" }}{{ first . | label "url" }}{{ end }}#heapsoakcelldown'

      # Not for a cell that has yet to start or has ended, has waited for a turn, or is paced this slowly.
      - alert: HeapsoakCellStalled
        expr: |
          changes(heapsoak_calls_total[10m]) == 0
          and heapsoak_calls_total == heapsoak_calls_total offset 10m
          unless ignoring (state) heapsoak_cell_state{state!="running"} == 1
          unless min_over_time(heapsoak_cell_in_turn[10m]) == 0
          unless heapsoak_target_calls_per_second * 600 < 2
        for: 5m
        keep_firing_for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.workload }} on {{ $labels.allocator }} has stopped making calls."
          runbook: docs/alerts.md#heapsoakcellstalled
          runbook_url: '{{ with query "heapsoak:runbook:info" }}{{ first . | label "url" }}{{ end }}#heapsoakcellstalled'

      # When the cell last passed or failed, or else when Prometheus first saw it. A range in a query cannot
      # follow each daemon's window, so the rule carries its own value forward.
      - record: cell:heapsoak_last_judged:timestamp
        expr: |
          max without (verdict) (heapsoak_cell_verdict{verdict="inconclusive"} == 0) + time()
          or (
            last_over_time(cell:heapsoak_last_judged:timestamp[1h])
            and ignoring (verdict) heapsoak_cell_verdict{verdict="inconclusive"}
          )
          or max without (verdict) (heapsoak_cell_verdict{verdict="inconclusive"}) * time()

      - alert: HeapsoakCellInconclusive
        expr: |
          time() - cell:heapsoak_last_judged:timestamp
            > ignoring (workload, allocator) group_left () heapsoak_trend_window_seconds
          and heapsoak_cell_age_seconds > ignoring (workload, allocator) group_left () heapsoak_trend_window_seconds
          unless ignoring (state) heapsoak_cell_state{state!="running"} == 1
        for: 10m
        keep_firing_for: 2m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.workload }} on {{ $labels.allocator }} has been inconclusive for a whole window."
          runbook: docs/alerts.md#heapsoakcellinconclusive
          runbook_url: '{{ with query "heapsoak:runbook:info" }}{{ first . | label "url" }}{{ end }}#heapsoakcellinconclusive'

  - name: heapsoak-daemons
    rules:
      # 1 for `serve`, and 0 for `run`, which is meant to go away.
      - record: instance:heapsoak_serving:bool
        expr: max without (command) (heapsoak_run_info{command="serve"} or 0 * heapsoak_run_info)

      # Service discovery drops a dead target. One that it has replaced in the same job was only restarted.
      - alert: HeapsoakDaemonGone
        expr: |
          (last_over_time(instance:heapsoak_serving:bool[7d]) == 1 and on (job, instance) up == 0)
          or (last_over_time(instance:heapsoak_serving:bool[1d]) == 1 unless on (job) up)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "heapsoak at {{ $labels.instance }} no longer answers."
          runbook: docs/alerts.md#heapsoakdaemongone
          runbook_url: '{{ with query "heapsoak:runbook:info" }}{{ first . | label "url" }}{{ end }}#heapsoakdaemongone'

      - alert: HeapsoakConfigRefused
        expr: last_over_time(heapsoak_config_last_reload_successful[2m]) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "heapsoak at {{ $labels.instance }} refused its new config."
          runbook: docs/alerts.md#heapsoakconfigrefused
          runbook_url: '{{ with query "heapsoak:runbook:info" }}{{ first . | label "url" }}{{ end }}#heapsoakconfigrefused'

      - alert: HeapsoakBuildRefused
        expr: last_over_time(heapsoak_build_refused[2m]) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.workload }} is still soaked in its old build."
          runbook: docs/alerts.md#heapsoakbuildrefused
          runbook_url: '{{ with query "heapsoak:runbook:info" }}{{ first . | label "url" }}{{ end }}#heapsoakbuildrefused'

      - alert: HeapsoakStoreFailing
        expr: last_over_time(heapsoak_store_up[2m]) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "heapsoak at {{ $labels.instance }} cannot write its run.db."
          runbook: docs/alerts.md#heapsoakstorefailing
          runbook_url: '{{ with query "heapsoak:runbook:info" }}{{ first . | label "url" }}{{ end }}#heapsoakstorefailing'

  # A night's findings come from a Pushgateway as heapsoak_finding too, so HeapsoakRegression and its kin cover them.
  - name: heapsoak-nights
    rules:
      - alert: HeapsoakNightMissing
        expr: time() - last_over_time(heapsoak_night_end_timestamp_seconds[7d]) > 26 * 3600
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The nightly soak {{ $labels.instance }} has had no result for over a day."
          runbook: docs/alerts.md#heapsoaknightmissing
          runbook_url: '{{ with query "heapsoak:runbook:info" }}{{ first . | label "url" }}{{ end }}#heapsoaknightmissing'

      - alert: HeapsoakNightInconclusive
        expr: last_over_time(heapsoak_night_verdict{verdict="inconclusive"}[2m]) == 1
        for: 5m
        labels: {severity: info}
        annotations:
          summary: "The nightly soak {{ $labels.instance }} proved nothing."
          runbook: docs/alerts.md#heapsoaknightinconclusive
          runbook_url: '{{ with query "heapsoak:runbook:info" }}{{ first . | label "url" }}{{ end }}#heapsoaknightinconclusive'
