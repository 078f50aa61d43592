# Page for severity="critical" only. docs/runbook.md has an entry for each alert.
# The replicas of one outbox share cluster, namespace, job and outbox, of which the first two may be missing.
groups:
  - name: outbox-relay
    rules:
      - alert: OutboxRelayAbsent
        expr: |
          max by (cluster, namespace, job, outbox) (max_over_time(outbox_leader[1d])) * 0
          unless max by (cluster, namespace, job, outbox) (outbox_leader)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No relay of {{ $labels.outbox }} answers, so no webhooks are sent and its slot holds WAL.
          runbook: docs/runbook.md#outboxrelayabsent

      # Takes over when the rule above has forgotten the last relay, and catches a wrong scrape config.
      - alert: OutboxRelayNeverSeen
        expr: |
          absent_over_time(outbox_leader[1d])
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: Prometheus has seen no relay at all for a day.
          runbook: docs/runbook.md#outboxrelayneverseen

      # An average, so that a leader which fails every few seconds does not reset the clock.
      - alert: OutboxRelayNotStreaming
        expr: |
          avg_over_time((max by (cluster, namespace, job, outbox) (outbox_leader * outbox_ready))[5m:30s]) < 0.5
          unless sum by (cluster, namespace, job, outbox) (rate(outbox_events_total[5m])) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The relays of {{ $labels.outbox }} are up, but none is sending.
          runbook: docs/runbook.md#outboxrelaynotstreaming

      - alert: OutboxRelayLagging
        expr: |
          max by (cluster, namespace, job, outbox) (outbox_lag_seconds) > 300
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The relay of {{ $labels.outbox }} is over five minutes behind its database.
          runbook: docs/runbook.md#outboxrelaylagging

      - alert: OutboxSlotNearlyLost
        expr: |
          max by (cluster, namespace, job, outbox) (outbox_wal_held_bytes)
          > 4 * max by (cluster, namespace, job, outbox) (outbox_wal_safe_bytes)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The slot of {{ $labels.outbox }} has used over 80% of max_slot_wal_keep_size.
          runbook: docs/runbook.md#outboxslotnearlylost

      - alert: OutboxSlotFillingDisk
        expr: |
          max by (cluster, namespace, job, outbox) (outbox_wal_held_bytes unless outbox_wal_safe_bytes) > 10 * 2^30
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: The slot of {{ $labels.outbox }} holds over 10 GiB of WAL, and has no limit.
          runbook: docs/runbook.md#outboxslotfillingdisk

      - alert: OutboxDefaultEndpointOverdue
        expr: |
          max by (cluster, namespace, job, outbox) (outbox_oldest_due_seconds{kind="default", state=~"healthy|failing"}) > 600
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Deliveries to the default endpoint of {{ $labels.outbox }} are over ten minutes late.
          runbook: docs/runbook.md#outboxdefaultendpointoverdue

      # With few keys an endpoint never counts as down, and what waits behind a retry is not due.
      - alert: OutboxDefaultEndpointBlocked
        expr: |
          max by (cluster, namespace, job, outbox) (outbox_pending_deliveries{kind="default"})
          - min by (cluster, namespace, job, outbox) (min_over_time(outbox_pending_deliveries{kind="default"}[1d])) >= 10
          and max by (cluster, namespace, job, outbox) (outbox_endpoints{kind="default", state="failing"}) > 0
          unless on (cluster, namespace, job, outbox) ALERTS{alertname="OutboxDefaultEndpointOverdue", alertstate="firing"}
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: The default endpoint of {{ $labels.outbox }} accepts nothing, and its deliveries pile up.
          runbook: docs/runbook.md#outboxdefaultendpointblocked

      # Some customers are always broken, so it takes most of them, or ten more than lately, and no success.
      - alert: OutboxStoredEndpointsAllFailing
        expr: |
          max by (cluster, namespace, job, outbox) (outbox_endpoints{kind="stored", state="failing"}) >= 5
          and (
            max by (cluster, namespace, job, outbox) (outbox_endpoints{kind="stored", state="failing"})
            > max by (cluster, namespace, job, outbox) (outbox_endpoints{kind="stored", state="healthy"})
            or max by (cluster, namespace, job, outbox) (outbox_endpoints{kind="stored", state="failing"})
            - min by (cluster, namespace, job, outbox) (min_over_time(outbox_endpoints{kind="stored", state="failing"}[6h])) >= 10
          )
          unless sum by (cluster, namespace, job, outbox) (rate(outbox_attempts_total{kind="stored", outcome="success"}[10m])) > 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: Many stored endpoints of {{ $labels.outbox }} fail and none succeeds, so the fault is probably on this side.
          runbook: docs/runbook.md#outboxstoredendpointsallfailing

      - alert: OutboxEndpointsUnusable
        expr: |
          max by (cluster, namespace, job, outbox) (outbox_endpoints{state="unusable"}) > 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: The leader of {{ $labels.outbox }} lacks the key or the variables of some endpoints.
          runbook: docs/runbook.md#outboxendpointsunusable

      - alert: OutboxDefaultEndpointFailing
        expr: |
          max by (cluster, namespace, job, outbox) (outbox_endpoints{kind="default", state="failing"}) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The default endpoint of {{ $labels.outbox }} has accepted nothing since it began to fail.
          runbook: docs/runbook.md#outboxdefaultendpointfailing

      - alert: OutboxDefaultEndpointHasDead
        expr: |
          max by (cluster, namespace, job, outbox) (outbox_dead_deliveries{kind="default"}) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The default endpoint of {{ $labels.outbox }} has dead deliveries.
          runbook: docs/runbook.md#outboxdefaultendpointhasdead

      - alert: OutboxStoredEndpointBehind
        expr: |
          max by (cluster, namespace, job, outbox) (outbox_oldest_due_seconds{kind="stored", state="healthy"}) > 3600
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A stored endpoint of {{ $labels.outbox }} answers, but is over an hour behind.
          runbook: docs/runbook.md#outboxstoredendpointbehind

      - alert: OutboxHealed
        expr: |
          time() - max by (cluster, namespace, job, outbox) (outbox_last_heal_timestamp_seconds) < 3600
        labels:
          severity: warning
        annotations:
          summary: The relay of {{ $labels.outbox }} has healed from the table, which may have left a gap.
          runbook: docs/runbook.md#outboxhealed

      - alert: OutboxStandbyNotReady
        expr: |
          outbox_ready == 0
          and on (cluster, namespace, job, outbox) (outbox_leader * outbox_ready == 1)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Relay {{ $labels.instance }} could not take over {{ $labels.outbox }}.
          runbook: docs/runbook.md#outboxstandbynotready

      # The rules for an absent relay miss one that never came up, or has been gone a day, while another answers.
      - alert: OutboxRelayNotScraped
        expr: |
          up{job="outbox-relay"} == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Relay {{ $labels.instance }} serves no metrics, so it is down, unreachable or waiting for settings.
          runbook: docs/runbook.md#outboxrelaynotscraped

      - alert: OutboxBacklogUnknown
        expr: |
          max by (cluster, namespace, job, outbox) (outbox_leader == 1 unless outbox_backlog_age_seconds)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The leader of {{ $labels.outbox }} cannot read its backlog, so other alerts are blind.
          runbook: docs/runbook.md#outboxbacklogunknown
