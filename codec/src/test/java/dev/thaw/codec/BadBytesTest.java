package dev.thaw.codec;

import static dev.thaw.codec.Bytes.avro;
import static dev.thaw.codec.Bytes.framed;
import static dev.thaw.codec.Bytes.json;
import static dev.thaw.codec.Bytes.message;
import static dev.thaw.codec.Bytes.protobuf;
import static dev.thaw.codec.Bytes.record;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import com.google.protobuf.ByteString;
import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.PayloadSettings;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** No record may throw, hang, or give Parquet a value that it refuses. */
class BadBytesTest {
  private static final String DEEP = "value: more than 100 levels of nesting";
  private static final String MANY = "value: more than 1000000 values";

  @AutoClose private final FakeRegistry registry = new FakeRegistry();
  private final TestTable table = new TestTable();

  BadBytesTest() throws IOException {}

  @ParameterizedTest
  @EnumSource(names = {"STRING", "JSON", "AVRO", "PROTOBUF", "JSON_SCHEMA"})
  void damagedRecordsAreAllWritten(PayloadFormat format) {
    byte[] good =
        switch (format) {
          case AVRO ->
              framed(
                  registry.register("AVRO", Samples.AVRO), avro(Samples.AVRO, Samples.AVRO_VALUE));
          case PROTOBUF -> Samples.order(registry.register("PROTOBUF", Samples.PROTO));
          case JSON_SCHEMA ->
              framed(registry.register("JSON", Samples.JSON_SCHEMA), json(Samples.JSON_VALUE));
          default -> json("{'a':[1.5,{'b':'some text é'}],'c':-12345678}");
        };
    TestTable.Feed feed = feed(format);
    int header = format.hasSchema() ? 5 : 0;
    int failed = 0;
    for (int seed = 0; seed < 3000; seed++) {
      byte[] damaged = damage(good, header, new Random(seed));
      failed += assertDoesNotThrow(() -> feed.add(damaged), "seed " + seed).failed() ? 1 : 0;
    }

    assertThat(failed).isBetween(100, 2990);
    assertThat(feed.add(good).failed()).isFalse();
    assertThat(table.printedRows())
        .hasSize(3001)
        .noneMatch(row -> row.contains("the decoder failed"));
  }

  @Test
  void jsonOfAnyShapeIsKeptAndASecondArchiverFindsNothingToAdd() {
    Random random = new Random(1);
    List<String> values = Stream.generate(() -> object(random, 0)).limit(25).toList();
    feed(PayloadFormat.JSON).json(values.toArray(String[]::new));
    int commits = table.commits();
    feed(PayloadFormat.JSON).json(values.toArray(String[]::new));

    assertThat(table.commits()).isEqualTo(commits);
    assertThat(table.rows()).hasSize(50).noneMatch(row -> row.containsKey("kafka_error"));
  }

  @Test
  void avroBelievesNoDeclaredSize() {
    byte[] huge = avro("'long'", "2000000000");

    assertThat(avroError("'string'", huge)).isEqualTo("value: the bytes end inside the Avro value");
    assertThat(avroError("{'type':'array','items':'null'}", huge)).isEqualTo(MANY);
    assertThat(
            avroError(
                "{'type':'map','values':'int'}",
                avro(
                    record("Block", "count:'long'", "size:'long'"),
                    "{'count':-9223372036854775808,'size':0}")))
        .isEqualTo(MANY);
    assertThat(avroError(record("Endless", "next:'Endless'"), new byte[0])).isEqualTo(DEEP);
    assertThat(avroError("'string'", new byte[] {2, -1})).isEqualTo("value: a string is not UTF-8");
    assertThat(avroError("'int'", new byte[] {2, 2}))
        .isEqualTo("value: bytes are left over after the Avro value");
  }

  @Test
  void protobufNestingIsBounded() {
    int id = registry.register("PROTOBUF", "message M { optional M next = 1; }");
    ByteString nested = ByteString.EMPTY;
    for (int i = 0; i < 200; i++) {
      ByteString inner = nested;
      nested = message(out -> out.writeBytes(1, inner));
    }
    byte[] deep = nested.toByteArray();
    byte[] groups = new byte[200_000];
    Arrays.fill(groups, (byte) (2 << 3 | 3));

    assertThat(error(PayloadFormat.PROTOBUF, protobuf(id, out -> out.writeRawBytes(deep))))
        .isEqualTo(DEEP);
    assertThat(error(PayloadFormat.PROTOBUF, protobuf(id, out -> out.writeRawBytes(groups))))
        .isEqualTo("value: not valid Protobuf");
  }

  @Test
  void reasonsNeverQuoteTheData() {
    assertThat(error(PayloadFormat.JSON, json("{'card':secret}")))
        .isEqualTo("value: not valid JSON");
    assertThat(error(PayloadFormat.JSON, json("{} {}")))
        .isEqualTo("value: more than one JSON value");
    assertThat(error(PayloadFormat.JSON, new byte[0])).isEqualTo("value: empty, which is not JSON");
    assertThat(error(PayloadFormat.JSON, json("[".repeat(100_000)))).isEqualTo(DEEP);
    assertThat(error(PayloadFormat.JSON, json("9".repeat(100_000))))
        .isEqualTo("value: a JSON name, number or string is too long");
    assertThat(error(PayloadFormat.AVRO, json("secret")))
        .isEqualTo("value: not in the schema registry's wire format");
  }

  @Test
  void emptyElementsOfAWideListCannotFillTheHeap() {
    String wide = IntStream.range(0, 200).mapToObj(i -> "'k" + i + "':1").collect(joining(","));
    feed(PayloadFormat.JSON).json("{'list':[{" + wide + "}]}");

    assertThat(error(PayloadFormat.JSON, json("{'list':[" + "{},".repeat(100_000) + "{}]}")))
        .isEqualTo("more than 1000000 values");
  }

  @Test
  void halfASurrogatePairIsWritten() {
    feed(PayloadFormat.JSON)
        .json("{'a':'%s'}".formatted("\\ud800".repeat(20)), "{'a':['\\udc00']}", "{'\\ud800':1}");

    assertThat(table.rows()).hasSize(3).first().isEqualTo(Map.of("a", "?".repeat(20)));
  }

  @Test
  void aBadKeyLeavesEveryTypedColumnNull() {
    table
        .feed(
            new ColumnSettings(
                PayloadSettings.of(PayloadFormat.STRING),
                PayloadSettings.of(PayloadFormat.STRING),
                List.of()))
        .add(new byte[] {-1}, json("fine"));

    assertThat(table.printedRows()).containsExactly("{kafka_error=key: a string is not UTF-8}");
  }

  @Test
  void buffersOfAnyKindAreReadWhereTheyStandAndNotMoved() {
    byte[] order = Samples.order(registry.register("PROTOBUF", Samples.PROTO));
    TypedColumns columns = feed(PayloadFormat.PROTOBUF).columns;
    int size = order.length + 20;
    for (ByteBuffer room :
        List.of(ByteBuffer.allocate(size).position(3).slice(), ByteBuffer.allocateDirect(size))) {
      room.put(7, order).position(7).limit(7 + order.length);
      for (ByteBuffer buffer : List.of(room, room.asReadOnlyBuffer())) {
        assertThat(
                columns
                    .decode(
                        new EncodedRecord(TestTable.TOPIC, null, buffer, List.of(), Instant.now()))
                    .values()
                    .getField("cash"))
            .isEqualTo(2.5);
        assertThat(buffer.position()).isEqualTo(7);
      }
    }
  }

  private Object avroError(String schema, byte[] bytes) {
    return error(PayloadFormat.AVRO, framed(registry.register("AVRO", schema), bytes));
  }

  private Object error(PayloadFormat format, byte[] value) {
    return feed(format).add(value).values().getField("kafka_error");
  }

  private TestTable.Feed feed(PayloadFormat format) {
    return table.feed(ColumnSettings.ofValue(format), registry.client());
  }

  private static byte[] damage(byte[] good, int header, Random random) {
    byte[] bytes =
        Arrays.copyOf(
            good,
            random.nextInt(8) == 0 ? random.nextInt(header + 1, good.length + 9) : good.length);
    for (int changes = random.nextInt(1, 4); changes > 0; changes--) {
      int at = random.nextInt(header, bytes.length);
      switch (random.nextInt(3)) {
        case 0 -> bytes[at] = (byte) random.nextInt();
        case 1 -> bytes[at] ^= (byte) (1 << random.nextInt(8));
        default ->
            Arrays.fill(bytes, at, Math.min(bytes.length, at + random.nextInt(10)), (byte) -1);
      }
    }
    return bytes;
  }

  private static String object(Random random, int depth) {
    return Stream.of("a", "A", "a_long", "element")
        .filter(name -> random.nextBoolean())
        .map(name -> "'" + name + "':" + value(random, depth + 1))
        .collect(joining(",", "{", "}"));
  }

  private static String value(Random random, int depth) {
    return switch (random.nextInt(depth < 4 ? 8 : 5)) {
      case 0 -> "null";
      case 1 -> "1";
      case 2 -> "1.5";
      case 3 -> "true";
      case 4 -> "'x'";
      case 5 ->
          Stream.generate(() -> value(random, depth + 1))
              .limit(random.nextInt(3))
              .collect(joining(",", "[", "]"));
      default -> object(random, depth);
    };
  }
}
