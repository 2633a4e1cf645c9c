groups:
  - name: thaw
    rules:
      - alert: ThawHistoryUnreadable
        expr: sum by (topic) (rate(thaw_cold_errors_total[2m])) > 0
        for: 5m
        labels: {severity: page}
        annotations: {summary: "Replays of {{ $labels.topic }} are waiting. Thaw's log has the cause."}
      - alert: ThawTopicFault
        expr: max by (topic) (thaw_topic_fault) == 1
        for: 5m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.topic }} cannot be served, archived or maintained. The status page says why."}
      - alert: ThawArchiveBehind
        # A lag that never comes down, where an ordinary one falls at each commit.
        expr: min_over_time(max by (topic) (thaw_archive_lag_offsets)[30m:1m]) > 1000000
        labels: {severity: page}
        annotations: {summary: "Kafka's retention may drop records of {{ $labels.topic }} that are not archived."}
      - alert: ThawNewHole
        expr: max by (topic) (delta(thaw_hole_offsets[1h])) > 0
        labels: {severity: page}
        annotations: {summary: "Records of {{ $labels.topic }} are lost. Run thaw status."}
      - alert: ThawStatusStale
        expr: thaw_status_age_seconds > 600
        labels: {severity: page}
        annotations: {summary: "Kafka or the catalog does not answer, so lag and holes are unknown."}
      - alert: ThawDecodeErrors
        expr: sum by (topic) (increase(thaw_decode_errors_total[1h])) > 0
        labels: {severity: ticket}
        annotations: {summary: "Rows of {{ $labels.topic }} lack their typed columns. See kafka_error."}
      - alert: ThawRefusesConnections
        expr: sum(rate(thaw_connections_dropped_total{reason=~"max-.*"}[5m])) > 0
        for: 5m
        labels: {severity: page}
        annotations: {summary: "A limit on connections is reached."}
      - alert: ThawConfigRefused
        expr: thaw_config_refused == 1
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: "The config on disk is not in force. Thaw's log says why."}
      - alert: ThawCertificateExpires
        expr: thaw_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        labels: {severity: ticket}
        annotations: {summary: "The certificate of {{ $labels.listener }} ends within two weeks."}
