# Example alert rules for Prometheus. They take the servers' job to be named foldpost.
groups:
  - name: foldpost
    rules:
      - alert: FoldpostServerDown
        expr: up{job="foldpost"} == 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} or its database is down"
          runbook: docs/staff/runbooks.md#an-outage
      - alert: FoldpostNoHealthyCollector
        expr: foldpost_healthy_collectors == 0
        for: 10m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} has no collector that could take its results"
          runbook: docs/staff/runbooks.md#no-healthy-collector
      - alert: FoldpostPeerOutOfReach
        expr: foldpost_peer_up == 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.instance }} cannot follow {{ $labels.peer }}"
          runbook: docs/staff/runbooks.md#an-outage
      - alert: FoldpostDiskFull
        expr: foldpost_disk_full_in_seconds == 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} has a full disk, and takes no results"
          runbook: docs/staff/runbooks.md#a-full-disk
      - alert: FoldpostDiskFilling
        expr: 0 < foldpost_disk_full_in_seconds < 7 * 86400
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: "The disk of {{ $labels.instance }} will be full in {{ $value | humanizeDuration }}"
          runbook: docs/staff/runbooks.md#a-full-disk
      - alert: FoldpostResultsLost
        expr: delta(foldpost_results_lost_total[1h]) > 0
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} has lost results that it gave receipts for"
          runbook: docs/staff/runbooks.md#a-lost-disk
      - alert: FoldpostResultsWithOneCopy
        expr: foldpost_one_copy_age_seconds > 3600
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "A result on {{ $labels.instance }} has had one copy for {{ $value | humanizeDuration }}"
          runbook: docs/staff/runbooks.md#results-with-one-copy
      - alert: FoldpostFilesMissing
        expr: foldpost_files_missing > 0
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.instance }} finds no good copy of {{ $value }} of its files"
          runbook: docs/staff/runbooks.md#a-damaged-file
      - alert: FoldpostResultsUnchecked
        expr: foldpost_results_unchecked > 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.instance }} cannot check {{ $value }} of its results"
          runbook: docs/staff/runbooks.md#a-result-that-cannot-be-checked
      - alert: FoldpostBacklogOld
        expr: foldpost_backlog_age_seconds > 3600
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "A result has waited on {{ $labels.instance }} for {{ $value | humanizeDuration }}"
          runbook: docs/staff/runbooks.md#an-outage
      - alert: FoldpostJournalBehind
        expr: foldpost_journal_lag_seconds > 300
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "The stats of {{ $labels.instance }} are {{ $value | humanizeDuration }} behind"
          runbook: docs/staff/runbooks.md#a-server-that-is-behind
      - alert: FoldpostClockSkew
        expr: abs(foldpost_peer_clock_skew_seconds) > 60
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "The clocks of {{ $labels.instance }} and {{ $labels.peer }} differ: set both by NTP"
          runbook: docs/staff/runbooks.md#clocks-that-disagree
      - alert: FoldpostDirectoryBehind
        expr: foldpost_directory_version < scalar(max(foldpost_directory_version))
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.instance }} has an old directory, and may still take a removed key"
          runbook: docs/staff/runbooks.md#a-lost-key
      - alert: FoldpostLeftDrained
        expr: foldpost_drained == 1
        for: 2h
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.instance }} is still drained"
          runbook: docs/staff/runbooks.md#a-drained-server
