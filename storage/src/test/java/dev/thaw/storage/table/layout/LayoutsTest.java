package dev.thaw.storage.table.layout;

import static dev.thaw.storage.Lake.text;
import static dev.thaw.testkit.LakeTable.row;
import static dev.thaw.testkit.SparkRows.HEADERS;
import static dev.thaw.testkit.SparkRows.headers;
import static dev.thaw.testkit.SparkRows.time;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.storage.Lake;
import dev.thaw.storage.inspect.ReadPaths;
import dev.thaw.storage.replay.OffsetAndTimestamp;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.replay.settings.ReadSettings;
import dev.thaw.storage.replay.settings.RebuildSettings;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SeenRecord;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.iceberg.types.Types;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Tables built from what each writer's source or documentation says. */
class LayoutsTest {
  private static final List<SeenRecord> RECORDS = Lake.records(7, 2, 120);
  private static final Optional<RebuildSettings> JSON = Optional.of(RebuildSettings.FLAT_JSON);
  private static final String REDPANDA =
      "redpanda struct<partition int, offset long, timestamp timestamptz, headers %s, key binary, timestamp_type int>"
          .formatted(HEADERS);
  private static final String AIVEN =
      "kafka struct<partition int, offset long, timestamp long, batch_timestamp_type int>, headers %s, key struct<id long>, key_raw binary, value struct<n long>, value_raw binary"
          .formatted(HEADERS);

  private Lake lake;

  @BeforeEach
  void open(@TempDir Path folder) {
    lake = new Lake(folder);
  }

  @AfterEach
  void close() {
    lake.close();
  }

  private static Arguments layout(
      String writer,
      String schema,
      Function<SeenRecord, Map<String, Object>> row,
      UnaryOperator<SeenRecord> kept) {
    return Arguments.of(writer, schema, row, kept);
  }

  static Stream<Arguments> withBytes() {
    UnaryOperator<SeenRecord> createTime =
        r ->
            new SeenRecord(
                r.partition(),
                r.offset(),
                r.timestamp(),
                TimestampType.CREATE_TIME,
                r.key(),
                r.value(),
                r.headers());
    return Stream.of(
        layout(
            "redpanda",
            REDPANDA + ", value binary",
            r ->
                row(
                    "redpanda",
                    row(
                        "partition",
                        r.partition(),
                        "offset",
                        r.offset(),
                        "timestamp",
                        time(r),
                        "key",
                        r.key(),
                        "timestamp_type",
                        r.timestampType().id,
                        "headers",
                        r.headers().isEmpty() ? null : headers(r)),
                    "value",
                    r.value()),
            r -> r),
        layout(
            "redpanda",
            "redpanda struct<partition int, offset long, timestamp timestamp, headers"
                + " list<struct<key binary, value binary>>, key binary>, value binary",
            r ->
                row(
                    "redpanda",
                    row(
                        "partition",
                        r.partition(),
                        "offset",
                        r.offset(),
                        "timestamp",
                        time(r).toLocalDateTime(),
                        "key",
                        r.key(),
                        "headers",
                        Stream.concat(
                                Stream.of(row("key", null)),
                                r.headers().stream()
                                    .map(
                                        h ->
                                            row(
                                                "key",
                                                bytes(h.key()),
                                                "value",
                                                Utils.wrapNullable(h.value()))))
                            .toList()),
                    "value",
                    r.value()),
            createTime),
        layout(
            "aiven",
            AIVEN,
            r ->
                row(
                    "kafka",
                    row(
                        "partition",
                        r.partition(),
                        "offset",
                        r.offset(),
                        "timestamp",
                        r.timestamp(),
                        "batch_timestamp_type",
                        r.timestampType().id),
                    "headers",
                    headers(r),
                    "key_raw",
                    r.key(),
                    "value_raw",
                    r.value()),
            r -> r),
        layout(
            "automq",
            "_kafka_metadata struct<partition int, offset long, timestamp long>, _kafka_key binary,"
                + " _kafka_value binary, _kafka_header map<string, binary>",
            r ->
                row(
                    "_kafka_metadata",
                    row(
                        "partition",
                        r.partition(),
                        "offset",
                        r.offset(),
                        "timestamp",
                        r.timestamp()),
                    "_kafka_key",
                    r.key(),
                    "_kafka_value",
                    r.value(),
                    "_kafka_header",
                    headerMap(r)),
            r -> withFirstHeader(createTime.apply(r))),
        layout(
            "bufstream",
            "kafka struct<partition int, offset long, event_timestamp timestamptz>, key"
                + " struct<__raw__ binary>, val struct<__raw__ binary>, headers "
                + HEADERS,
            r ->
                row(
                    "kafka",
                    row(
                        "partition",
                        r.partition(),
                        "offset",
                        r.offset(),
                        "event_timestamp",
                        time(r)),
                    "key",
                    r.key() == null ? null : row("__raw__", r.key()),
                    "val",
                    row("__raw__", r.value()),
                    "headers",
                    headers(r)),
            createTime),
        tableflow("$$", "-"),
        tableflow("cflt_metadata_", "_"),
        layout(
            "thaw",
            "kafka_partition int, kafka_offset long, kafka_timestamp timestamptz,"
                + " kafka_timestamp_ms long, kafka_timestamp_type int, kafka_key binary,"
                + " kafka_value binary, kafka_headers "
                + HEADERS,
            r ->
                row(
                    "kafka_partition",
                    r.partition(),
                    "kafka_offset",
                    r.offset(),
                    "kafka_timestamp_ms",
                    r.timestamp(),
                    "kafka_timestamp_type",
                    r.timestampType().id,
                    "kafka_key",
                    r.key(),
                    "kafka_value",
                    r.value(),
                    "kafka_headers",
                    headers(r)),
            r -> r));
  }

  private static Arguments tableflow(String p, String s) {
    return layout(
        "tableflow",
        "id long, @topic string, @partition long, @offset long, @timestamp timestamptz, @timestamp~type string, @raw~key binary, @raw~value binary, @headers map<string, binary>"
            .replace("@", p)
            .replace("~", s),
        r ->
            row(
                p + "topic",
                "events",
                p + "partition",
                (long) r.partition(),
                p + "offset",
                r.offset(),
                p + "timestamp",
                time(r),
                p + "timestamp" + s + "type",
                r.timestampType().name,
                p + "raw" + s + "key",
                r.key(),
                p + "raw" + s + "value",
                r.value(),
                p + "headers",
                headerMap(r)),
        LayoutsTest::withFirstHeader);
  }

  @ParameterizedTest(name = "{index} {0}")
  @MethodSource("withBytes")
  void storedBytesAreReplayedByBothReaders(
      String writer,
      String schema,
      Function<SeenRecord, Map<String, Object>> row,
      UnaryOperator<SeenRecord> kept) {
    LakeTable table = lake.create(schema);
    table.append(RECORDS.stream().map(row).toList());
    List<SeenRecord> expected = RECORDS.stream().map(kept).toList();

    ReplaySnapshot sorted = lake.view();
    assertThat(sorted.contents().fidelity().layout()).isEqualTo(writer);
    assertThat(Lake.replay(sorted)).isEqualTo(expected);
    assertThat(
            sorted
                .offsetForTime(1, expected.get(170).timestamp(), 0, 5000)
                .join()
                .map(OffsetAndTimestamp::offset))
        .contains(expected.get(170).offset());
    // Aiven's null key could stand for a typed one.
    assertThat(ReadPaths.of(sorted.contents()).tuned()).isEqualTo(writer.equals("aiven") ? 0 : 1);

    table.compact();
    ReplaySnapshot reversed = lake.view();
    assertThat(ReadPaths.of(reversed.contents()).tuned()).isZero();
    assertThat(Lake.replay(reversed)).isEqualTo(expected);
  }

  static Stream<Arguments> withoutBytes() {
    Map<String, Object> place =
        row("topic", "events", "partition", 0, "offset", 4L, "timestamp", 9000L);
    return Stream.of(
        Arguments.of(
            "connect",
            "_kafka_metadata_topic string, _kafka_metadata_partition long, _kafka_metadata_offset"
                + " long, _kafka_metadata_timestamp long, _kafka_metadata_extra string",
            row(
                "_kafka_metadata_topic",
                "events",
                "_kafka_metadata_partition",
                0L,
                "_kafka_metadata_offset",
                4L,
                "_kafka_metadata_timestamp",
                9000L)),
        Arguments.of(
            "connect",
            "_kafka_metadata struct<topic string, partition int, offset long, timestamp long>",
            row("_kafka_metadata", place)),
        Arguments.of(
            "automq",
            "_kafka_metadata struct<partition int, offset long, timestamp long>",
            row("_kafka_metadata", place)),
        Arguments.of(
            "redpanda",
            "redpanda struct<partition int, offset long, timestamp long>",
            row("redpanda", place)),
        Arguments.of(
            "streambased",
            "kafka_partition int, kafka_offset long, kafka_timestamp timestamp",
            row(
                "kafka_partition",
                0,
                "kafka_offset",
                4L,
                "kafka_timestamp",
                LocalDateTime.of(1970, 1, 1, 0, 0, 9))),
        Arguments.of(
            "tableflow",
            "$$partition int, $$offset long, $$timestamp long",
            row("$$partition", 0, "$$offset", 4L, "$$timestamp", 9000L)));
  }

  @ParameterizedTest(name = "{index} {0}")
  @MethodSource("withoutBytes")
  void typedColumnsAreRebuiltOnlyWhenAsked(
      String writer, String metadata, Map<String, Object> place) {
    Map<String, Object> row = new HashMap<>(place);
    row.putAll(row("id", 7L, "value", "x"));
    lake.create("id long, value string, " + metadata).append(List.of(row));

    assertThatThrownBy(lake::view)
        .rootCause()
        .hasMessageContainingAll("id, value", "rebuild: {value: json}");

    RebuildSettings.PayloadRule key =
        new RebuildSettings.PayloadRule(
            Optional.empty(),
            Optional.empty(),
            OptionalInt.empty(),
            Optional.empty(),
            List.of("id"),
            true);
    ReplaySnapshot view =
        lake.view(
            LayoutSettings.DETECT,
            Optional.of(
                new RebuildSettings(
                    Optional.of(key),
                    Optional.of(RebuildSettings.PayloadRule.of(PayloadFormat.JSON)))));
    assertThat(Lake.replay(view))
        .containsExactly(
            new SeenRecord(
                0,
                4,
                9000,
                TimestampType.CREATE_TIME,
                bytes("7"),
                bytes("{\"id\":7,\"value\":\"x\"}"),
                List.of()));
    assertThat(view.contents().fidelity())
        .satisfies(
            profile -> {
              assertThat(profile.layout()).isEqualTo(writer);
              assertThat(profile.exact()).isFalse();
              assertThat(profile.losses())
                  .startsWith("headers", "tombstones")
                  .doesNotContain("keys");
            });
  }

  @Test
  void aDecodedRowBesideRawOnesIsNeverTakenForATombstone() {
    Function<Long, Map<String, Object>> at =
        offset -> row("partition", 0, "offset", offset, "timestamp", 1L);
    lake.create(AIVEN)
        .append(
            List.of(
                row("kafka", at.apply(0L), "value_raw", bytes("raw")),
                row("kafka", at.apply(1L), "key", row("id", 3L), "value", row("n", 5L)),
                row("kafka", at.apply(2L))));

    assertThatThrownBy(() -> Lake.replay(lake.view()))
        .rootCause()
        .hasMessageContainingAll("some records", "rebuild:");
    assertThat(Lake.replay(lake.view(LayoutSettings.DETECT, JSON)))
        .extracting(r -> text(r.key()) + " " + text(r.value()))
        .containsExactly("null raw", "{\"id\":3} {\"n\":5}", "null null");
  }

  @Test
  void theConfigNamesNestedColumnsAndTheyMayBeRenamed() {
    LakeTable table =
        lake.create(
            "meta struct<at struct<part long, pos int>, seen timestamp>, body struct<text string>");
    table.append(
        List.of(
            row(
                "meta",
                row("at", row("part", 3L, "pos", 8), "seen", LocalDateTime.of(1970, 1, 1, 0, 0, 1)),
                "body",
                row("text", "é")),
            row("body", row("text", "lost"))));
    table
        .table()
        .updateSchema()
        .renameColumn("body.text", "payload")
        .addColumn("more", Types.LongType.get())
        .commit();

    ReplaySnapshot view =
        lake.view(
            named(
                Map.of(
                    KafkaColumn.PARTITION,
                    "META.at.part",
                    KafkaColumn.OFFSET,
                    "meta.at.pos",
                    KafkaColumn.TIMESTAMP,
                    "meta.seen",
                    KafkaColumn.VALUE,
                    "body.text")),
            Optional.empty());

    assertThat(Lake.replay(view))
        .containsExactly(
            new SeenRecord(3, 8, 1000, TimestampType.CREATE_TIME, null, bytes("é"), List.of()));
    assertThat(view.contents().fidelity().unplaced()).isOne();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          id long                                                                    |     | no partition and offset columns that Thaw knows. Name them, as in `layout:
          kafka_partition int, kafka_offset string                                   |     | column kafka_offset of table thaw.lake.events has the type string, but as offset it must be an int or a long. Name another column in `layout.offset`
          kafka_partition int, kafka_offset long, $$partition int, $$offset long     |     | kafka_offset (streambased), $$offset (tableflow). Set `layout:`
          id long                                                                    | pos | has no column pos outside lists and maps. Correct `layout.offset`. Its columns are id
          pos long                                                                   | pos | needs `layout.partition`
          """)
  void aTableThatCannotBeServedNamesTheColumnAndTheSetting(
      String schema, String offset, String message) {
    lake.create(schema);
    assertThatThrownBy(
            () ->
                lake.view(
                    offset == null
                        ? LayoutSettings.DETECT
                        : named(Map.of(KafkaColumn.OFFSET, offset)),
                    JSON))
        .rootCause()
        .hasMessageContaining(message);
  }

  @Test
  void aTableThatMayHoldOtherTopicsMustSayWhoseEachRowIs() {
    lake.create(REDPANDA + ", value binary");
    TableBinding shared =
        new TableBinding(
            "events",
            Lake.ID,
            new ReadSettings(LayoutSettings.DETECT, Optional.empty(), true),
            Optional.empty());
    assertThatThrownBy(() -> Lake.view(lake.history(), shared))
        .rootCause()
        .hasMessageContaining("has no topic column");
  }

  private static LayoutSettings named(Map<KafkaColumn, String> columns) {
    return new LayoutSettings(Optional.empty(), columns, Optional.empty());
  }

  private static SeenRecord withFirstHeader(SeenRecord r) {
    return new SeenRecord(
        r.partition(),
        r.offset(),
        r.timestamp(),
        r.timestampType(),
        r.key(),
        r.value(),
        r.headers().stream().limit(1).toList());
  }

  private static Map<String, ByteBuffer> headerMap(SeenRecord record) {
    Map<String, ByteBuffer> map = new HashMap<>();
    withFirstHeader(record)
        .headers()
        .forEach(header -> map.put(header.key(), Utils.wrapNullable(header.value())));
    return map;
  }

  private static ByteBuffer bytes(String text) {
    return ByteBuffer.wrap(text.getBytes(UTF_8));
  }
}
