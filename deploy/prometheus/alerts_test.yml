# Each case lists all that fires, so it also shows that no other alert does.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: one outbox's relay goes, while another's stays
    interval: 1m
    input_series:
      - {series: 'outbox_leader{outbox="shop/outbox", instance="a"}', values: 1x10 stale}
      - {series: 'outbox_leader{outbox="billing/outbox", instance="b"}', values: 1x60}
      - {series: 'outbox_ready{outbox="billing/outbox", instance="b"}', values: 1x60}
      - {series: 'outbox_backlog_age_seconds{outbox="billing/outbox", instance="b"}', values: 0x60}
    promql_expr_test:
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 14m
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 17m
        exp_samples:
          - {labels: '{alertname="OutboxRelayAbsent", severity="critical", outbox="shop/outbox"}', value: 1}
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 59m
        exp_samples:
          - {labels: '{alertname="OutboxRelayAbsent", severity="critical", outbox="shop/outbox"}', value: 1}

  - name: no relay was ever scraped
    interval: 1m
    promql_expr_test:
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 10m
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="OutboxRelayNeverSeen", severity="critical"}', value: 1}

  - name: a deploy replaces the relay, with a gap of two minutes
    interval: 1m
    input_series:
      - {series: 'outbox_leader{outbox="shop/outbox", instance="a"}', values: 1x10 stale}
      - {series: 'outbox_ready{outbox="shop/outbox", instance="a"}', values: 1x10 stale}
      - {series: 'outbox_leader{outbox="shop/outbox", instance="b"}', values: _x13 1x47}
      - {series: 'outbox_ready{outbox="shop/outbox", instance="b"}', values: _x13 1x47}
      - {series: 'outbox_backlog_age_seconds{outbox="shop/outbox", instance="b"}', values: _x13 0x47}
    promql_expr_test:
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 12m
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 17m
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 30m

  - name: Postgres is away for three minutes, and later for good
    interval: 1m
    input_series:
      - {series: 'outbox_leader{outbox="shop/outbox", instance="a"}', values: 1x9 0x2 1x16 0x30}
      - {series: 'outbox_ready{outbox="shop/outbox", instance="a"}', values: 1x9 0x2 1x16 0x30}
      - {series: 'outbox_backlog_age_seconds{outbox="shop/outbox", instance="a"}', values: 0x60}
    promql_expr_test:
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 13m
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 18m
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="OutboxRelayNotStreaming", severity="critical", outbox="shop/outbox"}', value: 1}

  - name: a leader streams for a moment between failures
    interval: 1m
    input_series:
      - {series: 'outbox_leader{outbox="shop/outbox", instance="a"}', values: 0x2 1 0x2 1 0x2 1 0x2 1 0x2 1 0x2 1}
      - {series: 'outbox_ready{outbox="shop/outbox", instance="a"}', values: 0x2 1 0x2 1 0x2 1 0x2 1 0x2 1 0x2 1}
    promql_expr_test:
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="OutboxRelayNotStreaming", severity="critical", outbox="shop/outbox"}', value: 1}

  - name: a table scan is sending
    interval: 1m
    input_series:
      - {series: 'outbox_leader{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_ready{outbox="shop/outbox", instance="a"}', values: 0x60}
      - {series: 'outbox_backlog_age_seconds{outbox="shop/outbox", instance="a"}', values: 0x60}
      - {series: 'outbox_events_total{outbox="shop/outbox", instance="a"}', values: 0+1000x60}
    promql_expr_test:
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 20m

  - name: the lag keeps growing
    interval: 1m
    input_series:
      - {series: 'outbox_leader{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_ready{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_backlog_age_seconds{outbox="shop/outbox", instance="a"}', values: 0x60}
      - {series: 'outbox_lag_seconds{outbox="shop/outbox", instance="a"}', values: 0+60x60}
    promql_expr_test:
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 8m
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 12m
        exp_samples:
          - {labels: '{alertname="OutboxRelayLagging", severity="critical", outbox="shop/outbox"}', value: 1}

  - name: a slot nears its limit
    interval: 1m
    input_series:
      - {series: 'outbox_leader{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_ready{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_backlog_age_seconds{outbox="shop/outbox", instance="a"}', values: 0x60}
      - {series: 'outbox_wal_held_bytes{outbox="shop/outbox", instance="a"}', values: 7e10x19 9e10x40}
      - {series: 'outbox_wal_safe_bytes{outbox="shop/outbox", instance="a"}', values: 3e10x19 1e10x40}
    promql_expr_test:
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 19m
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 26m
        exp_samples:
          - {labels: '{alertname="OutboxSlotNearlyLost", severity="critical", outbox="shop/outbox"}', value: 1}

  - name: a slot without a limit grows
    interval: 1m
    input_series:
      - {series: 'outbox_leader{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_ready{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_backlog_age_seconds{outbox="shop/outbox", instance="a"}', values: 0x60}
      - {series: 'outbox_wal_held_bytes{outbox="shop/outbox", instance="a"}', values: 1e9x19 2e10x40}
    promql_expr_test:
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 19m
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 36m
        exp_samples:
          - {labels: '{alertname="OutboxSlotFillingDisk", severity="critical", outbox="shop/outbox"}', value: 1}

  - name: the default endpoint is down
    interval: 1m
    input_series:
      - {series: 'outbox_leader{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_ready{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_backlog_age_seconds{outbox="shop/outbox", instance="a"}', values: 0x60}
      - {series: 'outbox_oldest_due_seconds{outbox="shop/outbox", instance="a", kind="default", state="failing"}', values: 0+60x60}
      - {series: 'outbox_pending_deliveries{outbox="shop/outbox", instance="a", kind="default"}', values: 0+100x60}
      - {series: 'outbox_endpoints{outbox="shop/outbox", instance="a", kind="default", state="failing"}', values: 1x60}
    promql_expr_test:
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 10m
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 17m
        exp_samples:
          - {labels: '{alertname="OutboxDefaultEndpointOverdue", severity="critical", outbox="shop/outbox"}', value: 1}
          - {labels: '{alertname="OutboxDefaultEndpointFailing", severity="warning", outbox="shop/outbox"}', value: 1}

  - name: one event is refused beside many scheduled ones, and later others queue behind it
    interval: 1m
    input_series:
      - {series: 'outbox_leader{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_ready{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_backlog_age_seconds{outbox="shop/outbox", instance="a"}', values: 0x60}
      - {series: 'outbox_endpoints{outbox="shop/outbox", instance="a", kind="default", state="failing"}', values: 1x60}
      - {series: 'outbox_oldest_due_seconds{outbox="shop/outbox", instance="a", kind="default", state="failing"}', values: 0x60}
      - {series: 'outbox_pending_deliveries{outbox="shop/outbox", instance="a", kind="default"}', values: 500 501x29 501+5x29}
    promql_expr_test:
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="OutboxDefaultEndpointFailing", severity="warning", outbox="shop/outbox"}', value: 1}
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 50m
        exp_samples:
          - {labels: '{alertname="OutboxDefaultEndpointBlocked", severity="critical", outbox="shop/outbox"}', value: 1}
          - {labels: '{alertname="OutboxDefaultEndpointFailing", severity="warning", outbox="shop/outbox"}', value: 1}

  - name: the default endpoint is paused
    interval: 1m
    input_series:
      - {series: 'outbox_leader{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_ready{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_backlog_age_seconds{outbox="shop/outbox", instance="a"}', values: 0x60}
      - {series: 'outbox_oldest_due_seconds{outbox="shop/outbox", instance="a", kind="default", state="paused"}', values: 0+60x60}
    promql_expr_test:
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 50m

  - name: the only customer is broken
    interval: 1m
    input_series:
      - {series: 'outbox_leader{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_ready{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_backlog_age_seconds{outbox="shop/outbox", instance="a"}', values: 0x60}
      - {series: 'outbox_endpoints{outbox="shop/outbox", instance="a", kind="stored", state="failing"}', values: 1x60}
      - {series: 'outbox_endpoints{outbox="shop/outbox", instance="a", kind="stored", state="healthy"}', values: 0x60}
      - {series: 'outbox_oldest_due_seconds{outbox="shop/outbox", instance="a", kind="stored", state="failing"}', values: 90000+60x60}
      - {series: 'outbox_dead_deliveries{outbox="shop/outbox", instance="a", kind="stored"}', values: 0+100x60}
      - {series: 'outbox_pending_deliveries{outbox="shop/outbox", instance="a", kind="stored"}', values: 1e6x60}
      - {series: 'outbox_attempts_total{outbox="shop/outbox", instance="a", kind="stored", outcome="success"}', values: 0x60}
    promql_expr_test:
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 50m

  - name: a quiet night with the usual broken customers, and then many more fail
    interval: 1m
    input_series:
      - {series: 'outbox_leader{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_ready{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_backlog_age_seconds{outbox="shop/outbox", instance="a"}', values: 0x60}
      - {series: 'outbox_endpoints{outbox="shop/outbox", instance="a", kind="stored", state="failing"}', values: 40x29 55x30}
      - {series: 'outbox_endpoints{outbox="shop/outbox", instance="a", kind="stored", state="healthy"}', values: 9000x60}
      - {series: 'outbox_attempts_total{outbox="shop/outbox", instance="a", kind="stored", outcome="success"}', values: 7x60}
    promql_expr_test:
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 29m
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 41m
        exp_samples:
          - {labels: '{alertname="OutboxStoredEndpointsAllFailing", severity="critical", outbox="shop/outbox"}', value: 1}

  - name: most customers fail, and then one succeeds
    interval: 1m
    input_series:
      - {series: 'outbox_leader{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_ready{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_backlog_age_seconds{outbox="shop/outbox", instance="a"}', values: 0x60}
      - {series: 'outbox_endpoints{outbox="shop/outbox", instance="a", kind="stored", state="failing"}', values: 6x60}
      - {series: 'outbox_endpoints{outbox="shop/outbox", instance="a", kind="stored", state="healthy"}', values: 2x60}
      - {series: 'outbox_attempts_total{outbox="shop/outbox", instance="a", kind="stored", outcome="success"}', values: 0x19 1+1x40}
    promql_expr_test:
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="OutboxStoredEndpointsAllFailing", severity="critical", outbox="shop/outbox"}', value: 1}
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 25m

  - name: the encryption key is wrong
    interval: 1m
    input_series:
      - {series: 'outbox_leader{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_ready{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_backlog_age_seconds{outbox="shop/outbox", instance="a"}', values: 0x60}
      - {series: 'outbox_endpoints{outbox="shop/outbox", instance="a", kind="stored", state="unusable"}', values: 3x60}
    promql_expr_test:
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 5m
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 11m
        exp_samples:
          - {labels: '{alertname="OutboxEndpointsUnusable", severity="critical", outbox="shop/outbox"}', value: 1}

  - name: a delivery dies and is replayed
    interval: 1m
    input_series:
      - {series: 'outbox_leader{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_ready{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_backlog_age_seconds{outbox="shop/outbox", instance="a"}', values: 0x60}
      - {series: 'outbox_dead_deliveries{outbox="shop/outbox", instance="a", kind="default"}', values: 1x9 0x50}
    promql_expr_test:
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="OutboxDefaultEndpointHasDead", severity="warning", outbox="shop/outbox"}', value: 1}
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 11m

  - name: a customer is too slow
    interval: 1m
    input_series:
      - {series: 'outbox_leader{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_ready{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_backlog_age_seconds{outbox="shop/outbox", instance="a"}', values: 0x60}
      - {series: 'outbox_oldest_due_seconds{outbox="shop/outbox", instance="a", kind="stored", state="healthy"}', values: 3000+60x60}
    promql_expr_test:
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 20m
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="OutboxStoredEndpointBehind", severity="warning", outbox="shop/outbox"}', value: 1}

  - name: a heal is news for an hour
    interval: 1m
    input_series:
      - {series: 'outbox_leader{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_ready{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_backlog_age_seconds{outbox="shop/outbox", instance="a"}', values: 0x60}
      - {series: 'outbox_last_heal_timestamp_seconds{outbox="shop/outbox", instance="a"}', values: -1800x60}
    promql_expr_test:
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples:
          - {labels: '{alertname="OutboxHealed", severity="warning", outbox="shop/outbox"}', value: 1}
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 31m

  - name: a standby cannot connect
    interval: 1m
    input_series:
      - {series: 'outbox_leader{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_ready{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_backlog_age_seconds{outbox="shop/outbox", instance="a"}', values: 0x60}
      - {series: 'outbox_leader{outbox="shop/outbox", instance="b"}', values: 0x60}
      - {series: 'outbox_ready{outbox="shop/outbox", instance="b"}', values: 0x60}
    promql_expr_test:
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 10m
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="OutboxStandbyNotReady", severity="warning", outbox="shop/outbox"}', value: 1}

  - name: a second outbox's relay never gets its settings
    interval: 1m
    input_series:
      - {series: 'outbox_leader{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_ready{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_backlog_age_seconds{outbox="shop/outbox", instance="a"}', values: 0x60}
      - {series: 'up{job="outbox-relay", instance="a"}', values: 1x60}
      - {series: 'up{job="outbox-relay", instance="b"}', values: 0x60}
    promql_expr_test:
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 10m
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="OutboxRelayNotScraped", severity="warning"}', value: 1}

  - name: the backlog cannot be read
    interval: 1m
    input_series:
      - {series: 'outbox_leader{outbox="shop/outbox", instance="a"}', values: 1x60}
      - {series: 'outbox_ready{outbox="shop/outbox", instance="a"}', values: 1x60}
    promql_expr_test:
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 10m
      - expr: count by (alertname, severity, outbox) (ALERTS{alertstate="firing"})
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="OutboxBacklogUnknown", severity="warning", outbox="shop/outbox"}', value: 1}
