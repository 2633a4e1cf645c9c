package dev.thaw.app.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.protocol.HostPort;
import dev.thaw.proxy.log.SafeText;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.archive.settings.ArchiveSettings;
import dev.thaw.storage.archive.settings.MaintenanceSettings;
import dev.thaw.storage.archive.settings.TrimRule;
import dev.thaw.storage.table.catalog.CatalogSettings;
import dev.thaw.storage.table.write.PartitionBy;
import dev.thaw.storage.table.write.ValueStore;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigTest {
  private static final String KAFKA = "kafka: {bootstrap: 'localhost:9092'}\n";
  private static final String FULL =
      """
      kafka:
        bootstrap: a:1, b:2
        properties: {request.timeout.ms: 4000}
      proxy:
        listen: 0.0.0.0:7000
        advertise: thaw.example.com
        node-ids: 1-3, 1001-1040
      catalog:
        name: lake
        type: jdbc
        uri: jdbc:sqlite:data/catalog.db
        warehouse: data/warehouse
      namespace: history
      topics:
        - name: Orders.v2 # café
          archive:
            every: 10s
            trim-kafka: {keep-records: 500_000, keep-time: 1d}
        - pattern: logs\\..*|.*-changelog|__.*
          watermark: archive-end
          archive:
        - name: clicks
          table: lake.clicks
        - name: logs.plain
          source: kafka
      """;

  @TempDir Path folder;

  @Test
  void onlyTheBootstrapIsRequired() throws IOException {
    ThawConfig config = load(KAFKA);

    assertThat(config.proxy().listen()).hasToString("127.0.0.1:9192");
    assertThat(config.proxy().addressing().advertised(7).orElseThrow())
        .hasToString("127.0.0.1:9200");
    assertThat(config.proxy().port(7)).hasValue(9200);
    assertThat(config.proxy().port(100)).isEmpty();
    assertThat(config.http().listen()).hasToString("127.0.0.1:9190");
    assertThat(config.catalog()).isEqualTo(CatalogSettings.embedded(folder.resolve("data")));
    assertThat(config.topics().served("any")).isEmpty();
  }

  @Test
  void scratchFilesGoToTheWarehouseOnlyIfThatIsAFolder() throws IOException {
    String rest = KAFKA + "catalog: {type: rest, uri: 'http://localhost:1', warehouse: '%s'}\n";
    assertThat(load(rest.formatted("s3://bucket/lake")).sql().scratch())
        .contains("s3://bucket/lake");
    assertThat(load(rest.formatted("arn:aws:s3tables:eu-west-1:1:bucket/lake")).sql().scratch())
        .isEmpty();
    ThawConfig config = load(rest.formatted("lake") + "sql: {scratch: tmp, token: open-sesame}");
    assertThat(config.sql().scratch()).contains("file://" + folder.resolve("tmp"));
    assertThat(config.toString()).doesNotContain("open-sesame");
  }

  static Stream<byte[]> savedFiles() {
    String windows = FULL.replace("\n", "\r\n");
    return Stream.of(
        FULL.getBytes(UTF_8),
        ("\uFEFF" + windows).getBytes(UTF_8),
        ("\uFEFF" + windows).getBytes(StandardCharsets.UTF_16LE),
        windows.getBytes(StandardCharsets.ISO_8859_1),
        FULL.replace("archive-end", "Archive_End ")
            .replace("1d", "24 Hours")
            .replace("a:1, b:2", "['PLAINTEXT://a:1', 'b:2']")
            .getBytes(UTF_8));
  }

  @ParameterizedTest(name = "file {index}")
  @MethodSource("savedFiles")
  void readsEveryKeyHoweverTheFileWasSaved(byte[] file) throws IOException {
    ThawConfig config = ThawConfig.load(Files.write(folder.resolve("thaw.yaml"), file), Map.of());

    assertThat(config.kafka().clientProperties())
        .containsEntry("bootstrap.servers", "a:1,b:2")
        .containsEntry("request.timeout.ms", "4000");
    assertThat(Stream.of(1, 3, 1001, 1040).map(id -> config.proxy().port(id).orElseThrow()))
        .containsExactly(7001, 7003, 7004, 7043);
    assertThat(config.catalog())
        .isEqualTo(
            new CatalogSettings(
                "lake", CatalogSettings.embedded(folder.resolve("data")).properties()));
    TopicRules topics = config.topics();
    assertThat(topics.named())
        .extracting(topic -> topic.table().toString())
        .containsExactly("history.orders_v2", "lake.clicks");
    assertThat(topics.rule("Orders.v2").orElseThrow().archive().orElseThrow().trim())
        .contains(new TrimRule(500_000, Duration.ofDays(1), List.of(), false));
    assertThat(topics.rule("logs.web").orElseThrow().archive()).contains(ArchiveSettings.DEFAULTS);
    assertThat(topics.served("logs.web").orElseThrow().policy().watermark())
        .isEqualTo(ServedTopic.Watermark.ARCHIVE_END);
    assertThat(
            List.of(
                "logs.plain", "app-store-changelog", "__consumer_offsets", "logs./../x", "other"))
        .allMatch(name -> topics.served(name).isEmpty());
  }

  @Test
  void readsTheEnvironmentAndFilesAndKeepsTheirSecretsOutOfLogs() throws IOException {
    Files.writeString(folder.resolve("secret.txt"), "s3cr3t-${HOST}\r\n");
    ThawConfig config =
        load(
"""
kafka:
  bootstrap: ${HOST}:9092
  properties:
    ssl.key.password: ${file:secret.txt}
    client.id: $${HOST}
""");

    assertThat(config.kafka().bootstrap()).containsExactly(new HostPort("kafka", 9092));
    assertThat(config.kafka().properties())
        .isEqualTo(Map.of("ssl.key.password", "s3cr3t-${HOST}", "client.id", "${HOST}"));
    assertThat(config.toString()).doesNotContain("s3cr3t");
    assertThat(SafeText.of("bad key s3cr3t-${HOST} at http://me:pw@host/?token=abc\nforged line"))
        .isEqualTo("bad key [hidden] at http://[hidden]@host/?token=[hidden]\\u000aforged line");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          topic: []                                                  | 2: unknown key topic. The nearest known key is topics
          kafka: {}                                                  | 2: the key kafka is repeated. It is also on line 1
          proxy:;  listen: 9192                                      | 3: proxy.listen must be a host and a port
          proxy:;  listen:localhost:9192                             | 2: proxy must be a block of keys
          proxy:;\tlisten: a:1                                       | 3: this is not valid YAML
          proxy: {listen: '0.0.0.0:9192'}                            | 2: proxy.listen is on every interface, so set proxy.advertise
          proxy: {listen: 'a:65500'}                                 | 2: proxy.listen leaves no room
          proxy: {node-ids: '1-5, 5-9'}                              | 2: proxy.node-ids must be ranges that run upwards
          proxy: {advertise: 'b{node}.example.com'}                  | 2: proxy.advertise has {node}, which needs proxy.tls
          proxy: {advertise: 'b{node}:9192'}                         | 2: proxy.advertise must be a full host name with {node} once
          proxy: {advertise: 'a b'}                                  | 2: proxy.advertise must be a host, a host and a port, or a pattern
          proxy: {advertise: 'a:65500'}                              | 2: proxy.advertise leaves no room
          proxy: {max-connections: 0}                                | 2: proxy.max-connections must be from 1
          archiver: {pause: true}                                    | 2: archiver.pause must be archiving or trimming or maintenance
          topics:;- {name: a, source: table, earliest: kafka}        | 3: topics.earliest cannot go with `source: table`
          namespace: ${UNSET}                                        | 2: namespace needs the environment variable UNSET
          namespace: ../up                                           | 2: namespace must be names of letters
          replay: {memory: 1MiB}                                     | 2: replay.memory must be at least
          catalog: {type: jdbc, uri: 'jdbc:sqlite:c.db'}             | 2: catalog.warehouse is required
          catalog: {uri: 'jdbc:sqlite::memory:', warehouse: w}       | 2: catalog.uri must name a file
          topics: {name: a}                                          | 2: topics must be a list
          topics:;- watermark: archive-end                           | 3: topics needs either `name` or `pattern`
          topics:;- name: a;- name: a                                | 4: topics.name lists a a second time
          topics:;- name: a.b;- name: a_b                            | 4: topics.name a_b would share table coldset.a_b with a.b
          topics:;- name: logs.*                                     | 3: topics.name must be a topic's name
          topics:;- {name: a, table: t};- {name: b, table: t, archive: {}} | 4: topics.name b would share table coldset.t with a
          topics:;- {name: a, layout: flink}                         | 3: topics.layout must be one of thaw, connect,
          topics:;- {name: a, layout: {ofset: x}}                    | 3: unknown key topics.layout.ofset. The nearest known key is offset
          topics:;- {name: a, rebuild: {value: avro}}                | 3: topics.rebuild.value needs `schema-registry`
          topics:;- {name: a, rebuild: {key: id}}                    | 3: topics.rebuild.key must be a format (bytes,
          topics:;- {name: a, partitions: 2}                         | 3: topics.partitions goes only with `source: table`
          topics:;- {name: a, source: table, partitions: 0}          | 3: topics.partitions must be from 1 to 10000
          topics:;- {name: a, source: table, archive: {}}            | 3: topics.archive cannot go with `source: table`
          topics:;- {name: a, source: table, as-of: {tag: a, time: b}} | 3: topics.as-of needs exactly one of
          topics:;- {name: a, source: table, offsets: id}            | 3: topics.offsets must be kafka-columns, row-ids, append-order or {column: NAME}
          topics:;- {name: a, changes: true}                         | 3: topics.changes goes only with `source: table`
          topics:;- {name: a, source: table, changes: {key: []}}     | 3: topics.changes.key is empty
          topics:;- {name: a, source: table, changes: [id]}          | 3: topics.changes must be a block
          topics:;- {name: a, source: table, changes: {}, offsets: row-ids} | 3: topics.offsets cannot go with `changes`
          topics:;- {name: a, source: table, changes: {}, layout: {key: k}} | 3: topics.layout cannot go with `changes`
          topics:;- {name: a, source: table, changes: {}, as-of: {snapshot: 1}} | 3: topics.as-of.snapshot cannot go with `changes`
          topics:;- {name: a, source: table, changes: {}, where: kafka_offset > 1} | 3: topics.where can name only the table's columns
          topics:;- {name: a, source: table, changes: {key: a}, rebuild: {key: [b]}} | 3: topics.changes.key names other columns
          topics:;- {name: a, source: table, changes: {}};- {name: b, source: topic, from: a, where: n > 1} | 4: topics.from names a topic with `changes`
          topics:;- {pattern: a, source: table}                      | 3: topics.source cannot be `table` with `pattern`
          topics:;- {name: a, earlier-table: b, archive: {retention: 1y}} | 3: topics.earlier-table cannot go with `archive.retention`
          topics:;- {name: a.b, source: kafka};- name: a_b           | 4: topics.name would be the second a_b in SQL
          topics: [{name: a}];tables: [lake.a]                       | 3: tables would be the second a in SQL
          tables: [{}]                                               | 2: tables needs `table` or `name`
          topics:;- {pattern: a, sql: {name: b}}                     | 3: topics.sql.name cannot go with `pattern`
          topics:;- {name: a, sql: {name: ../b}}                     | 3: topics.sql.name must be a name of letters
          topics:;- {name: a, sql: hidden}                           | 3: topics.sql must be true or false
          sql:;  token:                                              | 3: sql.token is empty
          sql: {token: short}                                        | 2: sql.token must be 8 to 1024
          sql: {keep-scratch: 1s}                                    | 2: sql.keep-scratch must be at least
          http: {tls: }                                              | 2: http.tls.certificate is required
          http: {tls: {certificate: c.pem, key: k.pem}}              | 2: http.tls.certificate names
          http: {tls: {certificate: thaw.yaml, key: thaw.yaml}}      | 2: http.tls needs a PEM certificate
          topics:;- pattern: '*'                                     | 3: topics.pattern is not a regular expression
          topics:;- {name: a, watermark: end}                        | 3: topics.watermark must be broker-start or archive-end
          topics:;- {name: a, key: json, archive: {store: columns}}  | 3: topics.archive.store cannot be `columns` for a value that has no format
          topics:;- {name: a, archive: {from: yesterday}}            | 3: topics.archive.from must be earliest or a date
          topics:;- {name: a, archive: {from: 2999-01-01}}           | 3: topics.archive.from must be in the past
          topics:;- {name: a, archive: {partition-by: week(x)}}      | 3: topics.archive.partition-by must list columns
          topics:;- {name: a, archive: {partition-by: region}}       | 3: topics.archive.partition-by names region
          topics:;- {name: a, archive: {bloom-filters: kafka_kye}}   | 3: topics.archive.bloom-filters names kafka_kye, but without `value`, `key` or `columns` the table has only the kafka_ columns. The nearest is kafka_key
          topics:;- {name: a, archive: {partition-by: day(kafka_key)}} | 3: topics.archive.partition-by cannot apply day
          topics:;- {name: a, archive: {maintenance: no, retention: 1y}} | 3: topics.archive.retention cannot go with
          topics:;- {name: a, archive: {every: 10}}                  | 3: topics.archive.every must be a whole number and a unit
          topics:;- {name: a, archive: {trim-kafka: }}               | 3: topics.archive.trim-kafka needs `keep-records` or `keep-time`
          topics:;- {name: a, archive: {trim-kafka: {keep-time: 1d}}} | 3: topics.archive.trim-kafka needs `catalog` to be set
          """)
  void aMistakeGetsItsFileLineAndCause(String lines, String message) {
    assertThatThrownBy(() -> load(KAFKA + lines.replace(';', '\n')))
        .isInstanceOf(ConfigException.class)
        .hasMessageStartingWith(folder.resolve("thaw.yaml") + ":" + message);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "keep-time: 1M",
        "keep-time: 30",
        "keep-time: 1.5d",
        "keep-records: 500,000",
        "keep-records: 500.000",
        "keep-records: -1",
        "keep-records: 5k"
      })
  void nothingIsGuessedAboutWhatToKeep(String rule) {
    assertThatThrownBy(() -> load(FULL.replace("keep-records: 500_000, keep-time: 1d", rule)))
        .hasMessageContaining("thaw.yaml:18: ");
  }

  @Test
  void anEmptyOrMissingFileIsNamed() {
    assertThatThrownBy(() -> load("# nothing"))
        .hasMessageEndingWith("thaw.yaml:1: the file is empty. It needs at least kafka.bootstrap");
    assertThatThrownBy(() -> ThawConfig.load(folder.resolve("absent.yaml")))
        .hasMessageEndingWith("absent.yaml: there is no such file");
  }

  @Test
  void aSyntaxErrorNamesItsInvisibleCause() {
    assertThatThrownBy(() -> load("kafka:\u00a0\n  bootstrap: kafka:9092"))
        .hasMessageContaining("Line 1 has a no-break space");
    String utf16WithoutMark = "kafka: {}".replaceAll("(.)", "$1\0");
    assertThatThrownBy(() -> load(utf16WithoutMark)).hasMessageEndingWith("Save the file as UTF-8");
  }

  private ThawConfig load(String text) throws IOException {
    return ThawConfig.load(
        Files.writeString(folder.resolve("thaw.yaml"), text), Map.of("HOST", "kafka"));
  }

  @Test
  void readsEveryArchiveKeyHoweverLooselyItIsTyped(@TempDir Path other) throws IOException {
    Path file =
        Files.writeString(
            other.resolve("archive.yaml"),
            """
            kafka: {bootstrap: 'localhost:9092'}
            catalog: {uri: 'jdbc:sqlite:c.db', warehouse: w}
            archiver: {group-id: lake}
            topics:
              - name: a
                archive:
                  every: 2s
                  from: 2024-03-01 08:30+01:00
                  file-size: 1MB
                  bloom-filters: [kafka_headers.value]
                  partition-by: [Days(kafka_timestamp), bucket(16, kafka_key), kafka_partition]
                  trim-kafka: {keep-records: 0, dry-run: yes, groups-using-thaw: 'billing, app-*'}
                  retention: 7 years
                  erase-within: 1d
                  keep-snapshots: 5
            """);

    ThawConfig config = ThawConfig.load(file);

    assertThat(config.archiver().groupId()).contains("lake");
    assertThat(config.topics().archived("a").orElseThrow().settings())
        .isEqualTo(
            new ArchiveSettings(
                Duration.ofSeconds(2),
                Optional.of(Instant.parse("2024-03-01T07:30:00Z")),
                1 << 20,
                ValueStore.BOTH,
                Optional.of(
                    List.of(
                        new PartitionBy("kafka_timestamp", "day"),
                        new PartitionBy("kafka_key", "bucket[16]"),
                        new PartitionBy("kafka_partition", "identity"))),
                Optional.of(List.of("kafka_headers.value")),
                Optional.of(new TrimRule(0, Duration.ZERO, List.of("billing", "app-*"), true)),
                Optional.of(
                    new MaintenanceSettings(
                        Optional.of(Duration.ofHours(7 * 8766)), Duration.ofDays(1), 5)),
                Set.of()));
  }
}
