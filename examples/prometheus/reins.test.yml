# promtool test rules examples/prometheus/reins.test.yml
rule_files: [reins.rules.yml]
evaluation_interval: 1m

tests:
  - name: tool calls triple, beside an agent that always makes many
    interval: 1m
    input_series:
      - {series: 'reins_agent_mean_tool_calls{tenant="acme",agent="support"}', values: 6x120 18x30}
      - {series: 'reins_agent_live_sessions{tenant="acme",agent="support"}', values: 9x150}
      - {series: 'reins_agent_mean_tool_calls{tenant="acme",agent="coder"}', values: 60x150}
      - {series: 'reins_agent_live_sessions{tenant="acme",agent="coder"}', values: 9x150}
    alert_rule_test:
      - {alertname: ReinsToolCallsRising, eval_time: 125m, exp_alerts: []}
      - alertname: ReinsToolCallsRising
        eval_time: 135m
        exp_alerts:
          - exp_labels: {severity: warning, tenant: acme, agent: support}
            exp_annotations:
              summary: Sessions make over twice their usual number of tool calls.
              next: reins agents

  - name: failures repeat, beside an agent with too few calls to tell
    interval: 1m
    input_series:
      - {series: 'reins_agent_repeat_failure_ratio{tenant="acme",agent="support"}', values: 0.02x10 0.5x10}
      - {series: 'reins_agent_mean_tool_calls{tenant="acme",agent="support"}', values: 8x20}
      - {series: 'reins_agent_live_sessions{tenant="acme",agent="support"}', values: 5x20}
      - {series: 'reins_agent_repeat_failure_ratio{tenant="acme",agent="rare"}', values: 0.5x20}
      - {series: 'reins_agent_mean_tool_calls{tenant="acme",agent="rare"}', values: 2x20}
      - {series: 'reins_agent_live_sessions{tenant="acme",agent="rare"}', values: 1x20}
    alert_rule_test:
      - {alertname: ReinsToolFailuresRepeating, eval_time: 12m, exp_alerts: []}
      - alertname: ReinsToolFailuresRepeating
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, tenant: acme, agent: support}
            exp_annotations:
              summary: Over a fifth of tool calls fail straight after another failure.
              next: reins agents

  - name: context growth jumps, beside an agent that always reads a lot
    interval: 1m
    input_series:
      - {series: 'reins_agent_context_growth_tokens_per_step{tenant="acme",agent="support"}', values: 600x120 5000x30}
      - {series: 'reins_agent_context_growth_tokens_per_step{tenant="acme",agent="reader"}', values: 6000x150}
    alert_rule_test:
      - {alertname: ReinsContextGrowingFast, eval_time: 125m, exp_alerts: []}
      - alertname: ReinsContextGrowingFast
        eval_time: 135m
        exp_alerts:
          - exp_labels: {severity: warning, tenant: acme, agent: support}
            exp_annotations:
              summary: Context grows over twice as fast as usual.
              next: reins ls --sort growth

  - name: spend nears the caps, and sessions wait
    interval: 1m
    input_series:
      - {series: 'reins_agent_spent_usd{tenant="acme",agent="support"}', values: 0+5x20}
      - {series: 'reins_agent_cap_usd{tenant="acme",agent="support"}', values: 100x20}
      - {series: 'reins_agent_spent_usd{tenant="acme",agent="uncapped"}', values: 900x20}
      - {series: 'reins_tenant_spent_usd{tenant="acme"}', values: 0+10x20}
      - {series: 'reins_tenant_cap_usd{tenant="acme"}', values: 200x20}
      - {series: 'reins_agent_waiting_sessions{tenant="acme",agent="support"}', values: 0x4 2x15}
    alert_rule_test:
      - {alertname: ReinsAgentNearCap, eval_time: 16m, exp_alerts: []}
      - alertname: ReinsAgentNearCap
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, tenant: acme, agent: support}
            exp_annotations:
              summary: An agent has used over 80% of its hourly cap.
              next: reins agents
      - {alertname: ReinsTenantNearCap, eval_time: 16m, exp_alerts: []}
      - alertname: ReinsTenantNearCap
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, tenant: acme}
            exp_annotations:
              summary: A tenant has used over 80% of its daily cap.
              next: reins tenants
      - {alertname: ReinsSessionsWaiting, eval_time: 10m, exp_alerts: []}
      - alertname: ReinsSessionsWaiting
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: page, tenant: acme, agent: support}
            exp_annotations:
              summary: Sessions have waited ten minutes for a person.
              next: reins ls --state waiting

  - name: a standby takes over, and later fails too
    interval: 1m
    input_series:
      - {series: 'reins_up{instance="a"}', values: 1x4 stale}
      - {series: 'reins_up{instance="b"}', values: _x5 1x4 0x5}
      - {series: 'reins_problems{instance="b"}', values: _x5 1x4}
      - {series: 'reins_alerts_lost_total{instance="b"}', values: 0x6 1x8}
    alert_rule_test:
      - {alertname: ReinsNoGuard, eval_time: 8m, exp_alerts: []}
      - alertname: ReinsNoGuard
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: No guard is deciding.
              next: reins status
      - {alertname: ReinsHasProblems, eval_time: 5m, exp_alerts: []}
      - alertname: ReinsHasProblems
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning, instance: b}
            exp_annotations:
              summary: The guard reports a fault, such as a policy file that did not load.
              next: reins status
      - {alertname: ReinsAlertsLost, eval_time: 5m, exp_alerts: []}
      - alertname: ReinsAlertsLost
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: warning, instance: b}
            exp_annotations:
              summary: A webhook message was given up.
              next: reins ls --state waiting
