kafka:
  bootstrap: broker1.example.com:9093, broker2.example.com:9093
  properties:
    security.protocol: SASL_SSL
    sasl.mechanism: SCRAM-SHA-512
    sasl.jaas.config: ${file:/etc/thaw/secrets/jaas}
    ssl.truststore.type: PEM
    ssl.truststore.location: /etc/thaw/secrets/kafka-ca.pem
proxy:
  listen: 0.0.0.0:9192
  advertise: b{node}.thaw.example.com:9192
  tls: {certificate: /etc/thaw/tls/tls.crt, key: /etc/thaw/tls/tls.key}
http:
  listen: 0.0.0.0:9190
  tls: {certificate: /etc/thaw/tls/tls.crt, key: /etc/thaw/tls/tls.key}
sql:
  token: ${file:/etc/thaw/secrets/sql-token}
catalog:
  type: jdbc
  uri: jdbc:postgresql://db.example.com:5432/iceberg?sslmode=verify-full&sslrootcert=/etc/thaw/secrets/db-ca.pem
  jdbc.user: thaw
  jdbc.password: ${file:/etc/thaw/secrets/db-password}
  warehouse: s3://lake/warehouse
  client.region: eu-west-1
archiver:
  group-id: thaw-archiver
replay:
  client-bytes-per-second: 100MiB
topics:
  - name: orders
    value: json
    archive: {}
