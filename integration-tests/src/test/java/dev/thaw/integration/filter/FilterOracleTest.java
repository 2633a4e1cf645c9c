package dev.thaw.integration.filter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.app.server.RouteServices;
import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.proxy.route.history.ColdAnswer;
import dev.thaw.proxy.route.history.FilteredReader;
import dev.thaw.proxy.route.history.ReplyShare;
import dev.thaw.proxy.route.served.FilteredTopic;
import dev.thaw.storage.condition.ConditionParser;
import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.replay.ColdBatches;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestSchemas;
import dev.thaw.testkit.TestTopic;
import io.netty.buffer.ByteBufUtil;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.TableProperties;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.requests.ListOffsetsRequest;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random conditions give what DuckDB gives on the same rows. {@code -Dthaw.seeds=20} tries more.
 */
@Tag("external")
class FilterOracleTest extends EndToEnd {
  private static final int ROWS = 2400;
  private static final String JSON = "value: json, ";
  private static final String COLUMNS =
      "id long, region string, amount double, paid boolean, seen timestamptz, ship struct<city"
          + " string, weight long>, coupon string";

  private static final String LAYOUT =
      "layout: {partition: kafka_partition, offset: kafka_offset, timestamp: kafka_timestamp, key:"
          + " kafka_key, headers: kafka_headers}";

  /** Where the rows are when they are searched. */
  enum Place {
    ONLY_IN_KAFKA(8),
    ARCHIVED(40),
    STORED_ONCE(16),
    HALF_ARCHIVED(12),
    ARCHIVED_BEFORE_IT_HAD_A_FORMAT(12),
    ARCHIVED_WITH_ONE_COLUMN_AT_FIRST(12),
    HALF_IN_ANOTHER_WRITERS_TABLE(12),
    TABLE_TOPIC(16);

    final int conditions;

    Place(int conditions) {
      this.conditions = conditions;
    }
  }

  private final Set<String> erased = new HashSet<>();

  static Stream<Arguments> cases() {
    return LongStream.range(0, Long.getLong("thaw.seeds", 1))
        .boxed()
        .flatMap(
            seed ->
                Arrays.stream(Place.values())
                    .map(place -> Arguments.of(place, 31 * seed + place.name().hashCode())));
  }

  @ParameterizedTest
  @MethodSource("cases")
  void aConditionMatchesWhatSqlMatches(Place place, long seed) throws SQLException, IOException {
    Random random = new Random(seed);
    try (RandomOrders rows = new RandomOrders(random, ROWS)) {
      String topic = store(rows, place);
      ThawConfig config = thaw.config();
      Map<String, RandomOrders.Order> byPlace =
          rows.orders.stream().collect(toMap(RandomOrders.Order::place, order -> order));
      int nonEmpty = 0;
      try (RouteServices services = RouteServices.readOnly(config)) {
        for (int i = 0; i < place.conditions; i++) {
          RandomCondition condition =
              RandomCondition.of(random, ROWS, i % 4, place != Place.TABLE_TOPIC);
          List<String> expected = new ArrayList<>(rows.matching(condition.forDuckDb()));
          expected.removeAll(erased);
          FilteredTopic all = config.topics().searched(topic);
          FilteredReader reader =
              services.reader(
                  new FilteredTopic(
                      all.filter().and(ConditionParser.parse(condition.text())),
                      all.source(),
                      all.compression(),
                      all.earliest()));

          List<SeenRecord> found = readAll(reader);

          assertThat(found.stream().map(record -> record.partition() + "@" + record.offset()))
              .as("seed %d: %s", seed, condition.text())
              .containsExactlyElementsOf(expected);
          if (place != Place.TABLE_TOPIC && place != Place.HALF_IN_ANOTHER_WRITERS_TABLE) {
            assertThat(found)
                .allMatch(
                    record ->
                        Arrays.equals(
                            Utils.toNullableArray(record.value()),
                            byPlace.get(record.partition() + "@" + record.offset()).value()));
          }
          nonEmpty += found.isEmpty() ? 0 : 1;
        }
      }
      assertThat(nonEmpty).isGreaterThan(place.conditions / 3);
    }
  }

  private String store(RandomOrders rows, Place place) throws IOException {
    TestTopic topic =
        kafka.newTopic("random", RandomOrders.PARTITIONS, Map.of("retention.ms", "-1"));
    switch (place) {
      case ONLY_IN_KAFKA -> {
        rows.send(topic, 0, ROWS);
        thaw.topic(topic, JSON + "source: kafka");
      }
      case ARCHIVED -> archiveInSteps(rows, topic, JSON + TestThaw.TRIM, ROWS);
      case STORED_ONCE ->
          archiveInSteps(
              rows, topic, JSON + "archive: {store: columns, trim-kafka: {keep-records: 0}}", ROWS);
      case HALF_ARCHIVED -> {
        archiveInSteps(rows, topic, JSON + TestThaw.TRIM, ROWS / 2);
        rows.send(topic, ROWS / 2, ROWS);
      }
      case ARCHIVED_BEFORE_IT_HAD_A_FORMAT -> archiveAndReconfigure(rows, topic, "", JSON);
      case ARCHIVED_WITH_ONE_COLUMN_AT_FIRST ->
          archiveAndReconfigure(
              rows,
              topic,
              JSON + "columns: {n: value.id}, ",
              "value: {format: json, other-fields: true}, columns: {id: long, n: value.id}, ");
      case HALF_IN_ANOTHER_WRITERS_TABLE -> {
        rows.send(topic, 0, ROWS);
        copyToTable(rows.orders.subList(0, ROWS / 2));
        KafkaCluster.get(
            kafka
                .admin()
                .deleteRecords(
                    topic.partitions().stream()
                        .collect(
                            toMap(
                                partition -> partition,
                                partition -> RecordsToDelete.beforeOffset(ROWS / 4))))
                .all());
        thaw.topic(topic, "table: lake.orders, rebuild: {value: json}, " + LAYOUT);
      }
      case TABLE_TOPIC -> {
        copyToTable(rows.orders);
        thaw.entry(
            "name: orders, source: table, table: lake.orders, rebuild: {value: {format: json,"
                + " columns: [id]}}, "
                + LAYOUT);
        return "orders";
      }
    }
    return topic.name();
  }

  private void archiveAndReconfigure(
      RandomOrders rows, TestTopic topic, String before, String after) {
    archiveInSteps(rows, topic, before + TestThaw.TRIM, ROWS / 2);
    rows.send(topic, ROWS / 2, ROWS);
    thaw.reconfigure().topic(topic, after + TestThaw.TRIM).archive();
  }

  /** Makes several files with small row groups and pages, and erases some rows. */
  private void archiveInSteps(RandomOrders rows, TestTopic topic, String settings, int count) {
    rows.send(topic, 0, 100);
    thaw.topic(topic, settings).archive();
    thaw.table(topic)
        .updateProperties()
        .set(TableProperties.PARQUET_PAGE_ROW_LIMIT, "32")
        .set(TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, "8000")
        .commit();
    rows.send(topic, 100, count / 2);
    thaw.archive();
    rows.send(topic, count / 2, count);
    thaw.archive();
    LakeTable table = new LakeTable(thaw.table(topic));
    table
        .table()
        .newScan()
        .includeColumnStats()
        .planFiles()
        .forEach(
            task -> {
              DataFile file = task.file();
              long first = ColumnBounds.number(file.lowerBounds().get(2));
              long row = Math.min(7, file.recordCount() - 1);
              table.deletePosition(file, row);
              erased.add(file.partition().get(0, Integer.class) + "@" + (first + row));
            });
  }

  /** Such a writer has no tombstones and no broken records, and puts partitions into one file. */
  private void copyToTable(List<RandomOrders.Order> orders) {
    LakeTable table =
        LakeTable.create(
            thaw.newCatalog(),
            "lake.orders",
            TestSchemas.of(
                COLUMNS
                    + ", kafka_partition int, kafka_offset long, kafka_timestamp long, kafka_key"
                    + " binary, kafka_headers map<string, string>"),
            UnaryOperator.identity(),
            Map.of(
                TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES,
                "4000",
                TableProperties.PARQUET_PAGE_ROW_LIMIT,
                "32"));
    List<Map<String, Object>> rows = new ArrayList<>();
    for (RandomOrders.Order order : orders) {
      if (order.fields() == null || order.fields().isEmpty()) {
        erased.add(order.place());
        continue;
      }
      Map<String, Object> row = new HashMap<>(order.fields());
      row.computeIfPresent("amount", (name, value) -> ((Number) value).doubleValue());
      row.computeIfPresent("seen", (name, value) -> OffsetDateTime.parse((String) value));
      row.putAll(
          LakeTable.row(
              "kafka_partition",
              order.partition(),
              "kafka_offset",
              order.offset(),
              "kafka_timestamp",
              order.time(),
              "kafka_key",
              order.key() == null ? null : UTF_8.encode(order.key()),
              "kafka_headers",
              order.trace() == null ? Map.of() : Map.of("trace", order.trace())));
      rows.add(row);
    }
    DataFile first = table.append(rows.subList(0, rows.size() / 2)).get(0);
    table.append(rows.subList(rows.size() / 2, rows.size()));
    table.deletePosition(first, 9);
    erased.add(rows.get(9).get("kafka_partition") + "@" + rows.get(9).get("kafka_offset"));
  }

  private static List<SeenRecord> readAll(FilteredReader reader) {
    List<SeenRecord> found = new ArrayList<>();
    for (int partition = 0; partition < RandomOrders.PARTITIONS; partition++) {
      long end =
          reader.sourceOffset(partition, ListOffsetsRequest.LATEST_TIMESTAMP).join().offset();
      for (long offset =
              reader.sourceOffset(partition, ListOffsetsRequest.EARLIEST_TIMESTAMP).join().offset();
          offset < end; ) {
        ColdBatches read =
            ((ColdAnswer.Records) reader.read(partition, offset, ReplyShare.ofThaw(20_000)).join())
                .read();
        long from = offset;
        SeenRecord.parse(partition, ByteBuffer.wrap(ByteBufUtil.getBytes(read.batches()))).stream()
            .filter(record -> record.offset() >= from)
            .forEach(found::add);
        read.batches().release();
        assertThat(read.nextOffset()).isGreaterThan(offset);
        offset = read.nextOffset();
      }
    }
    return found;
  }
}
