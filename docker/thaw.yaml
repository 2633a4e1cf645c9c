# The config of every Thaw in compose.yaml, which sets the variables.
kafka:
  bootstrap: ${KAFKA_BOOTSTRAP}
proxy:
  listen: ${PROXY_LISTEN}
  advertise: ${PROXY_ADVERTISE}
  node-ids: 1
http:
  listen: ${HTTP_LISTEN}
sql:
  token: ${THAW_CATALOG_TOKEN}
catalog:
  type: rest
  uri: ${CATALOG_URI}
  warehouse: s3://warehouse
  # The SDK reads the region and the login from the AWS_ variables.
  s3.endpoint: ${AWS_ENDPOINT_URL}
  s3.path-style-access: true
schema-registry:
  url: ${REGISTRY_URL}
topics:
  - name: customers
    value: {format: json, other-fields: true}
    columns: {joined_at: timestamptz}
    archive:
      trim-kafka: {keep-records: 0}
  - name: accounts
    source: kafka
    value: {format: json, other-fields: true}
    columns: {opened_at: timestamptz}
  - name: transactions
    value: {format: json, other-fields: true}
    columns: {made_at: timestamptz}
    archive:
      every: 5s
      trim-kafka: {keep-records: 500000}
  - name: branches
    source: table
