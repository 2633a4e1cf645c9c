package dev.thaw.integration.filter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.TestTopic;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;

/** Seeded JSON records, and the same rows in DuckDB, which has never seen Thaw's columns. */
final class RandomOrders implements AutoCloseable {
  static final int PARTITIONS = 2;
  static final long START = 1_767_225_600_000L;
  static final List<String> REGIONS = List.of("EU", "US", "eu", "Ärmel", "E_U", "EUROPE", "");

  /** {@code fields} is null for a tombstone, and empty for a value that is not JSON. */
  record Order(
      int partition, long offset, long time, String key, String trace, Map<String, Object> fields) {
    byte[] value() {
      if (fields == null) {
        return null;
      }
      return (fields.isEmpty() ? "{broken" : new ObjectMapper().valueToTree(fields).toString())
          .getBytes(UTF_8);
    }

    String place() {
      return partition + "@" + offset;
    }
  }

  final List<Order> orders = new ArrayList<>();
  private final Connection duckDb = DriverManager.getConnection("jdbc:duckdb:");

  /**
   * The second half has a new field, and fractions where the first has whole numbers. Broken
   * records come in bursts, since a row group that has one is decoded and not searched by its
   * columns.
   */
  RandomOrders(Random random, int count) throws SQLException {
    try (Statement setUp = duckDb.createStatement()) {
      setUp.execute(
          """
          create table orders (kafka_partition int, kafka_offset bigint, kafka_timestamp timestamp, kafka_key varchar,
            headers struct(trace varchar), is_broken boolean, id bigint, region varchar, amount double, paid boolean,
            seen timestamp, ship struct(city varchar, weight bigint), coupon varchar)\
          """);
      List<String> rows = new ArrayList<>();
      for (int i = 0; i < count; i++) {
        int kind = i < PARTITIONS ? 9 : random.nextInt(60);
        Order order =
            new Order(
                i % PARTITIONS,
                i / PARTITIONS,
                START + 1000L * (i + random.nextInt(20)),
                maybe(random, "k" + random.nextInt(count / 3)),
                maybe(random, "t" + random.nextInt(3)),
                kind == 0
                    ? null
                    : kind == 1 && i % (count / 4) < count / 24
                        ? Map.of()
                        : fields(random, i, i >= count / 2));
        orders.add(order);
        rows.add(row(order));
      }
      setUp.execute("insert into orders values " + String.join(",", rows));
    }
  }

  /**
   * Returns the places of the rows that meet the condition, in the order of partitions and offsets.
   */
  List<String> matching(String sql) throws SQLException {
    List<String> places = new ArrayList<>();
    try (Statement query = duckDb.createStatement();
        ResultSet rows =
            query.executeQuery(
                "select kafka_partition || '@' || kafka_offset from orders where "
                    + sql
                    + " order by kafka_partition, kafka_offset")) {
      while (rows.next()) {
        places.add(rows.getString(1));
      }
    }
    return places;
  }

  void send(TestTopic topic, int from, int to) {
    topic.send(
        orders.subList(from, to).stream()
            .map(
                order ->
                    new ProducerRecord<>(
                        topic.name(),
                        order.partition,
                        order.time,
                        order.key == null ? null : order.key.getBytes(UTF_8),
                        order.value(),
                        order.trace == null
                            ? List.<Header>of()
                            : List.<Header>of(
                                new RecordHeader("trace", order.trace.getBytes(UTF_8)))))
            .toList());
  }

  @Override
  public void close() throws SQLException {
    duckDb.close();
  }

  private static Map<String, Object> fields(Random random, long id, boolean isEvolved) {
    Map<String, Object> fields =
        LakeTable.row(
            "id", id,
            "region", maybe(random, REGIONS.get(random.nextInt(REGIONS.size()))),
            "amount",
                maybe(
                    random,
                    isEvolved
                        ? (Object) (random.nextInt(400) / 4.0 - 10)
                        : (Object) (random.nextInt(100) - 10L)),
            "paid", maybe(random, random.nextBoolean()),
            "seen", maybe(random, Instant.ofEpochMilli(START).plusSeconds(3600 * id).toString()),
            "ship",
                maybe(
                    random,
                    LakeTable.row(
                        "city",
                        maybe(random, "c" + random.nextInt(5)),
                        "weight",
                        maybe(random, (long) random.nextInt(9)))),
            "coupon", isEvolved && random.nextInt(4) == 0 ? "c" + random.nextInt(5) : null);
    fields.values().removeIf(value -> value == null && random.nextBoolean());
    return fields;
  }

  private static <T> T maybe(Random random, T value) {
    return random.nextInt(6) == 0 ? null : value;
  }

  private static String row(Order order) {
    Map<String, Object> fields = order.fields == null ? Map.of() : order.fields;
    return "(%d, %d, epoch_ms(%d), %s, {trace: %s}, %s, %s, %s, %s)"
        .formatted(
            order.partition,
            order.offset,
            order.time,
            sql(order.key),
            sql(order.trace),
            order.fields != null && fields.isEmpty(),
            Stream.of("id", "region", "amount", "paid", "seen")
                .map(name -> sql(fields.get(name)))
                .collect(joining(", ")),
            fields.get("ship") instanceof Map<?, ?> ship
                ? "{city: %s, weight: %s}".formatted(sql(ship.get("city")), sql(ship.get("weight")))
                : "null",
            sql(fields.get("coupon")));
  }

  private static String sql(Object value) {
    return value instanceof String text ? "'" + text + "'" : String.valueOf(value);
  }
}
