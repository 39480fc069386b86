# Prometheus alert rules. docs/server.md says what to do about each.
groups:
  - name: choicebo
    rules:
      - alert: ChoiceboDown
        expr: absent(choicebo_workers)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No choicebo server is reporting metrics.

      - alert: ChoiceboStoreDown
        expr: choicebo_store_up == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot reach its store."

      - alert: ChoiceboStoreFailing
        expr: sum by (job) (rate(choicebo_store_errors_total{operation="append"}[5m])) > 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: The store keeps refusing writes.

      - alert: ChoiceboStoreUnsafe
        expr: max by (job) (choicebo_store_warnings) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The store's settings could lose studies.

      - alert: ChoiceboStudyUnreadable
        expr: >-
          sum by (job, reason)
          (increase(choicebo_calls_total{reason=~"STUDY_DAMAGED|NEWER_FORMAT"}[15m])) > 0
        labels: { severity: critical }
        annotations:
          summary: "A study cannot be read: {{ $labels.reason }}."

      - alert: ChoiceboInternalErrors
        expr: sum by (job, method) (increase(choicebo_calls_total{reason="INTERNAL"}[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.method }} met a fault in the server."

      - alert: ChoiceboOverloaded
        expr: sum by (job) (rate(choicebo_calls_total{reason="OVERLOADED"}[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Fits keep being refused because the queue is full.

      - alert: ChoiceboFitsTimingOut
        expr: sum by (job) (increase(choicebo_calls_total{reason="FIT_TIMED_OUT"}[30m])) > 2
        labels: { severity: warning }
        annotations:
          summary: Fits are running past their time budget.

      - alert: ChoiceboWorkersFailing
        expr: >-
          sum by (job, instance)
          (increase(choicebo_worker_restarts_total{cause!="overran"}[30m])) > 2
        labels: { severity: warning }
        annotations:
          summary: "Workers of {{ $labels.instance }} keep dying or cannot start."

      - alert: ChoiceboOutOfMemory
        expr: sum by (job) (increase(choicebo_fits_out_of_memory_total[30m])) > 0
        labels: { severity: warning }
        annotations:
          summary: A study needs more memory than a worker may use.

      - alert: ChoiceboRestarting
        expr: changes(process_start_time_seconds[1h]) > 1 and on (job, instance) choicebo_workers
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} keeps restarting."

      - alert: ChoiceboTellsSlow
        expr: >-
          histogram_quantile(0.99,
          sum by (job, le) (rate(choicebo_call_seconds_bucket{method="Tell"}[10m]))) > 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: More than one Tell in a hundred takes over a second.

      - alert: ChoiceboReloadFailed
        expr: choicebo_reload_failed == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot use its new {{ $labels.what }}."

      - alert: ChoiceboProductionDrifted
        expr: >-
          sum by (job, code)
          (increase(choicebo_watches_total{code=~"DRIFT|DRIFT_UNCORRECTABLE"}[30m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "A study's production has drifted: {{ $labels.code }}. The log names the study."
