# promtool test rules alerts.test.yaml
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'thaw_archive_lag_offsets{topic="stuck"}', values: 0+200000x60}
      - {series: 'thaw_archive_lag_offsets{topic="busy"}', values: 2000000x25 0 2000000x25 0 2000000x10}
      - {series: 'thaw_hole_offsets{topic="old"}', values: 5x60}
      - {series: 'thaw_hole_offsets{topic="stuck"}', values: 0x50 7x10}
      - {series: 'thaw_cold_errors_total{topic="blip"}', values: 0x57 3x3}
      - {series: 'thaw_cold_errors_total{topic="stuck"}', values: 0+9x60}
    promql_expr_test:
      - expr: count by (alertname, topic) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="ThawArchiveBehind", topic="stuck"}', value: 1}
          - {labels: '{alertname="ThawNewHole", topic="stuck"}', value: 1}
          - {labels: '{alertname="ThawHistoryUnreadable", topic="stuck"}', value: 1}
