# Alert rules for Muster. They assume that the scrape job of every Muster process has a name that begins with "muster".
groups:
  - name: muster
    rules:
      - alert: MusterProcessDown
        expr: up{job=~"muster.*"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Muster at {{ $labels.instance }} does not answer."

      - alert: MusterRunsDoNotEnd
        expr: |
          sum(max by (state) (min_over_time(muster_runs{state=~"processing|reapplying|enrolling|aborting"}[15m]))) > 0
          unless sum(increase(muster_runs_ended_total[15m])) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "Runs are waiting for a worker, and none has ended for a long time. Check the workers and Temporal."

      - alert: MusterManyRunsFail
        expr: |
          sum(increase(muster_runs_ended_total{state="error", outcome!~"aborted|superseded"}[30m])) > 10
          and sum(increase(muster_runs_ended_total{state="error", outcome!~"aborted|superseded"}[30m])) > sum(increase(muster_runs_ended_total[30m])) / 4
        labels: {severity: warning}
        annotations:
          summary: "Over a quarter of the inspections fail. `muster status --where state=error` says why."

      - alert: MusterRequestsFail
        expr: |
          sum(rate(muster_http_request_seconds_count{status=~"5..", route!="/readyz"}[5m])) > sum(rate(muster_http_request_seconds_count[5m])) / 20
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "The APIs answer over 5% of requests with a server error. Check the database, and Ironic."

      - alert: MusterBatchPaused
        expr: max(muster_batches_paused) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A batch has paused itself. `muster batch list` shows which."

      - alert: MusterPXEFilterHasNoLeader
        expr: sum(muster_pxe_filter_leader) == 0 and sum(max_over_time(muster_pxe_filter_host[1d])) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No filter host serves DHCP, so no machine can boot."

      - alert: MusterPoliciesRefused
        expr: max(muster_policy_source_failing) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The newest policies are not in force. `muster policy status` says why."

      - alert: MusterWebhookBehind
        expr: max(muster_webhook_waiting_seconds) > 900
        labels: {severity: warning}
        annotations:
          summary: "A webhook has not taken an event for over 15 minutes. The log names its host."

      - alert: MusterNodesMissingFromIronic
        expr: max(muster_ironic_missing_alarm) == 1
        labels: {severity: critical}
        annotations:
          summary: "Ironic has stopped showing most nodes. Check ironic.url and the login's scope."

      - alert: MusterScheduleMissing
        expr: max(muster_schedule_missing) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Workers cannot create their Schedules in Temporal."

      - alert: MusterUpgradeIncomplete
        expr: max(muster_upgrade_incomplete) == 1
        for: 24h
        labels: {severity: warning}
        annotations:
          summary: "An upgrade was never finalized. Run `muster migrate --finalize`."
