package dev.thaw.codec;

import static dev.thaw.codec.Bytes.avro;
import static dev.thaw.codec.Bytes.decimal;
import static dev.thaw.codec.Bytes.framed;
import static dev.thaw.codec.Bytes.logical;
import static dev.thaw.codec.Bytes.record;
import static dev.thaw.codec.Rebuilding.EVERY_TYPE;
import static dev.thaw.codec.Rebuilding.SUBJECT;
import static dev.thaw.codec.Rebuilding.decode;
import static dev.thaw.codec.Rebuilding.everyValue;
import static dev.thaw.codec.Rebuilding.list;
import static dev.thaw.codec.Rebuilding.map;
import static dev.thaw.codec.Rebuilding.ordered;
import static dev.thaw.codec.Rebuilding.row;
import static dev.thaw.codec.Rebuilding.settings;
import static dev.thaw.codec.Rebuilding.struct;
import static dev.thaw.codec.Rebuilding.type;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.codec.decode.avro.AvroReader;
import dev.thaw.codec.encode.PayloadEncoder;
import dev.thaw.codec.encode.PayloadEncoders;
import dev.thaw.codec.encode.RebuildException;
import dev.thaw.codec.format.PayloadFormat;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.UUID;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.util.RandomData;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types.StructType;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class RebuildAvroTest {
  @AutoClose private final FakeRegistry registry = new FakeRegistry();
  private final SchemaRegistry client = registry.client();

  RebuildAvroTest() throws IOException {}

  @Test
  void typedColumnsGiveBackTheRecordThatTheyCameFrom() throws IOException {
    assertRoundTrip(Samples.AVRO, Samples.AVRO_VALUE);
  }

  @Test
  void seededRecordsComeBackTheSame() throws IOException {
    String text =
        record(
            "R",
            "numbers:" + record("N", "i:'int'", "l:'long'", "f:'float'", "d:'double'"),
            "maybe:['string','null']",
            "any:['null','boolean','bytes','N',{'type':'enum','name':'E','symbols':['A','B']}]",
            "grid:{'type':'array','items':{'type':'map','values':['null','N']}}",
            "hash:{'type':'fixed','name':'H','size':3}");
    int id = registry.publish(SUBJECT, "AVRO", text);
    Schema schema = AvroReader.parse(client.find(id, SUBJECT));
    TestTable.Feed feed = new TestTable().feed(ColumnSettings.ofValue(PayloadFormat.AVRO), client);
    PayloadEncoder encoder = null;
    for (int seed = 0; seed < 200; seed++) {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      new GenericDatumWriter<>(schema)
          .write(
              new RandomData(schema, 1, seed).iterator().next(),
              EncoderFactory.get().directBinaryEncoder(bytes, null));
      byte[] original = framed(id, bytes.toByteArray());
      Record row = decode(feed, original);
      encoder = encoder == null ? encoder("", row.struct()) : encoder;

      assertThat(encoder.encode(row)).as("seed %d", seed).isEqualTo(original);
    }
  }

  @Test
  void recursionDurationsEmptyRecordsAndOddDecimalsComeBack() throws IOException {
    assertRoundTrip(
        record(
            "Node",
            "tag:['int','bytes'," + record("Unset") + "]",
            "none:'Unset'",
            "took:{'type':'fixed','name':'D','size':12,'logicalType':'duration'}",
            "debt:{'type':'fixed','name':'F','size':3,'logicalType':'decimal','precision':5,'scale':1}",
            "big:" + logical("bytes", "big-decimal"),
            "next:['null','Node']"),
        """
        {'tag':{'Unset':{}},'none':{},'took':'aaaabbbbcccc','debt':'ÿÿþ','big':'\\u0002a\\u0004','next':{'Node':
          {'tag':{'bytes':'ab'},'none':{},'took':'ddddeeeeffff','debt':'ÿÿa','big':'\\u0002b\\u0002','next':null}}}
        """);
  }

  @Test
  void aDerivedSchemaHoldsEveryType() throws IOException {
    PayloadEncoder encoder = encoder("", EVERY_TYPE);

    assertThat(read(encoder.encode(everyValue())))
        .hasToString(
            """
            {"flag": true, "small": -1, "big": 1099511627776, "ratio": 0.1, "score": %s, \
            "price": "\\u0004â", "name": "Zoë \\"😀\\"", "blob": "\\u0001\\u0002\\u0003", \
            "pair": "\\u0004\\u0005", "id": "123e4567-e89b-12d3-a456-426614174000", "day": 19782, \
            "clock": 49500000000, "at": 1709211600000000, "wall": -999999, \
            "fine": 1709211600000000001, "point": {"x": 7}, "tags": ["a", "b"], \
            "counts": [{"key": 2, "value": 20}, {"key": 1, "value": 10}]}\
            """
                .formatted(everyValue().getField("score")));
    assertThat(decode(PayloadFormat.AVRO, client, encoder.encode(everyValue())).getField("price"))
        .isEqualTo(new BigDecimal("12.50"));
    assertThat(encoder.encode(row(EVERY_TYPE))).hasSize(5 + EVERY_TYPE.fields().size());
    assertThat(encoder.notes()).isEmpty();
  }

  @Test
  void fieldsMatchExactlyThenAsTypedColumnsThenInAnyCase() throws IOException {
    registry.publish(
        SUBJECT,
        "AVRO",
        record("R", "ID:'int'", "id:'int'", "kafka_x:'int'", "a-b:'int'", "userName:'int'"));
    StructType type =
        struct(
            "username",
            "int",
            "a_b",
            "int",
            "value_kafka_x",
            "int",
            "id",
            "int",
            "ID_2",
            "int",
            "extra",
            "int");
    PayloadEncoder encoder = encoder("", type);

    assertThat(encoder.encode(row(type, 5, 4, 3, 2, 1, 9))).endsWith(2, 4, 6, 8, 10).hasSize(10);
    assertThat(encoder.notes())
        .containsExactly(
            "column extra is not in the schema of subject orders-value, so records lack it");
  }

  @Test
  void aFieldWhoseTypeChangedIsFilledFromEitherColumn() throws IOException {
    registry.publish(SUBJECT, "AVRO", record("R", "amount:'string'"));
    StructType type = struct("amount", "long", "amount_string", "string");
    PayloadEncoder encoder = encoder("", type);

    assertThat(read(encoder.encode(row(type, 5L)))).hasToString("{\"amount\": \"5\"}");
    assertThat(read(encoder.encode(row(type, null, "six")))).hasToString("{\"amount\": \"six\"}");
    assertThat(encoder.notes())
        .containsExactly("column amount_string fills field amount where column amount is null");
  }

  @Test
  void defaultsFillWhatTheColumnsLack() throws IOException {
    registry.publish(
        SUBJECT,
        "AVRO",
        record(
            "R",
            "added:['string','null'],'default':'new'",
            "old:'int','default':7",
            "kept:['int','null'],'default':8",
            "color:{'type':'enum','name':'C','symbols':['RED','OTHER'],'default':'OTHER'}"));
    StructType type = struct("old", "int", "kept", "int", "color", "string");
    PayloadEncoder encoder = encoder("", type);

    assertThat(read(encoder.encode(row(type, null, null, "MAUVE"))))
        .hasToString("{\"added\": \"new\", \"old\": 7, \"kept\": null, \"color\": \"OTHER\"}");
    assertThat(encoder.notes()).singleElement().asString().startsWith("field added of");
  }

  @Test
  void columnsAsKafkaConnectWritesThemFit() throws IOException {
    registry.registerReference("Card", "AVRO", record("Card", "last4:'string'"));
    registry.publish(
        SUBJECT,
        "AVRO",
        record(
            "R",
            "micros:" + logical("long", "timestamp-micros"),
            "millis:'long'",
            "id:'string'",
            "pay:['null','long','Card']",
            "plain:['string','double','long']",
            "byId:{'type':'array','items':" + record("E", "key:'int'", "value:'string'") + "}"),
        "Card");
    StructType card = struct("last4", "string");
    StructType pay = struct("connect_union_field_0", "long", "connect_union_field_1", card);
    StructType type =
        struct(
            "micros",
            "long",
            "millis",
            "timestamptz",
            "id",
            "uuid",
            "pay",
            pay,
            "plain",
            "int",
            "byId",
            map("int", "string"));
    Record row =
        row(
            type,
            12L,
            OffsetDateTime.parse("1970-01-01T00:00:01.0029Z"),
            new UUID(0, 1),
            row(pay, null, row(card, "4242")),
            3,
            ordered(1, "a"));

    assertThat(read(encoder("", type).encode(row)))
        .hasToString(
            """
            {"micros": 12, "millis": 1002, "id": "00000000-0000-0000-0000-000000000001", \
            "pay": {"last4": "4242"}, "plain": 3, "byId": [{"key": 1, "value": "a"}]}\
            """);
  }

  @Test
  void oneColumnFillsARecordOfOneFieldAndTheReverse() throws IOException {
    registry.publish(SUBJECT, "AVRO", record("Key", "orderId:'string'"));
    assertThat(read(encoder("id", "string").encode("a"))).hasToString("{\"orderId\": \"a\"}");

    int id = registry.publish(SUBJECT, "AVRO", "'bytes'");
    StructType type = struct("kafka_value_decoded", "binary");
    assertThat(encoder("", type).encode(row(type, ByteBuffer.wrap(new byte[] {7}))))
        .isEqualTo(framed(id, new byte[] {7}));
  }

  @Test
  void aSchemaThatDoesNotFitNamesTheColumnAndTheSetting() {
    registry.publish(SUBJECT, "AVRO", record("R", "a:'int'", "b:'int'"));

    assertThatThrownBy(() -> encoder("", struct("a", "int")))
        .isInstanceOf(RebuildException.class)
        .hasMessageContainingAll("requires field b", "rebuild.value.columns");
    assertThatThrownBy(() -> encoder("v", struct("a", "int", "b", "string")))
        .hasMessageContainingAll("column v.b is of type string", "rebuild.value.schema-id");
    assertThatThrownBy(() -> encoder("", struct("c", "int")))
        .hasMessageStartingWith("nothing in the row has the name of a field");
  }

  @Test
  void aValueThatDoesNotFitIsNamedButNotQuoted() {
    assertMisfit("'int'", "long", 12345678901L);
    assertMisfit("'int'", "int", null);
    assertMisfit("'float'", "double", 1.2345e300);
    assertMisfit(decimal(9, 2), "decimal(9,3)", new BigDecimal("12.345"));
    assertMisfit(decimal(4, 0), "long", 12345L);
    assertMisfit("{'type':'enum','name':'C','symbols':['RED']}", "string", "12345");
    assertMisfit("{'type':'fixed','name':'F','size':2}", "string", "12345");
    assertMisfit("{'type':'array','items':'int'}", list("int"), Arrays.asList(12345, null));
    assertMisfit(record("Inner", "n:'int'"), "string", "{12345");
    assertMisfit(logical("long", "timestamp-millis"), "string", "12345th of May");
  }

  private void assertMisfit(String field, Object column, Object value) {
    registry.publish(SUBJECT, "AVRO", record("R", "x:" + field));
    StructType type = struct("x", column);
    PayloadEncoder encoder = encoder("", type);

    assertThatThrownBy(() -> encoder.encode(row(type, value)), field)
        .isInstanceOf(RebuildException.class)
        .hasMessageContainingAll("column x", "rebuild.value.")
        .hasMessageNotContaining("345");
  }

  private void assertRoundTrip(String schema, String value) throws IOException {
    byte[] original = framed(registry.publish(SUBJECT, "AVRO", schema), avro(schema, value));
    Record row = decode(PayloadFormat.AVRO, client, original);
    PayloadEncoder encoder = encoder("", row.struct());

    assertThat(read(encoder.encode(row))).isEqualTo(read(original));
    assertThat(encoder.notes()).isEmpty();
  }

  private PayloadEncoder encoder(String column, Object type) {
    return new PayloadEncoders(client, true)
        .create(settings(PayloadFormat.AVRO), column, type(type));
  }

  /** As an ordinary deserializer does. */
  private Object read(byte[] framed) throws IOException {
    assertThat(framed[0]).isZero();
    Schema schema = AvroReader.parse(client.find(ByteBuffer.wrap(framed).getInt(1), SUBJECT));
    BinaryDecoder in = DecoderFactory.get().binaryDecoder(framed, 5, framed.length - 5, null);
    Object datum = new GenericDatumReader<>(schema).read(null, in);
    assertThat(in.isEnd()).isTrue();
    return datum;
  }
}
