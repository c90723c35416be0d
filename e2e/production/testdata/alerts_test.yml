# Input for `promtool test rules`: a sound installation, and one in which everything is wrong.
rule_files: [../../../deploy/prometheus/alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="muster-api"}', values: 1x1500}
      - {series: 'muster_runs{state="processing"}', values: 5x1500}
      - {series: 'muster_runs_ended_total{state="finished", outcome="reported"}', values: 0+10x1500}
      - {series: 'muster_runs_ended_total{state="error", outcome="timed out"}', values: 0+1x1500}
      - {series: 'muster_runs_ended_total{state="error", outcome="aborted"}', values: 0+10x1500}
      - {series: 'muster_http_request_seconds_count{status="200"}', values: 0+100x1500}
      - {series: 'muster_http_request_seconds_count{status="503"}', values: 0+1x1500}
      - {series: muster_batches_paused, values: 0x1500}
      - {series: muster_pxe_filter_leader, values: 0x1500}
      - {series: muster_pxe_filter_host, values: 0x1500}
      - {series: muster_webhook_waiting_seconds, values: 2x1500}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 1h, exp_samples: []}
  - interval: 1m
    input_series:
      - {series: 'up{job="muster-worker"}', values: 0x1500}
      - {series: 'muster_runs{state="processing"}', values: 5x1500}
      - {series: 'muster_runs_ended_total{state="error", outcome="timed out"}', values: 0+1x60 60x1440}
      - {series: 'muster_http_request_seconds_count{status="503"}', values: 0+10x1500}
      - {series: muster_batches_paused, values: 1x1500}
      - {series: muster_pxe_filter_leader, values: 0x1500}
      - {series: muster_pxe_filter_host, values: 1x1500}
      - {series: muster_policy_source_failing, values: 1x1500}
      - {series: muster_webhook_waiting_seconds, values: 0+60x1500}
      - {series: muster_ironic_missing_alarm, values: 1x1500}
      - {series: muster_schedule_missing, values: 1x1500}
      - {series: muster_upgrade_incomplete, values: 1x1500}
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing", alertname="MusterManyRunsFail"})
        eval_time: 1h
        exp_samples: [{labels: '{}', value: 1}]
      - expr: count(ALERTS{alertstate="firing", alertname!="MusterManyRunsFail"})
        eval_time: 25h
        exp_samples: [{labels: '{}', value: 10}]
