package dev.thaw.codec;

import static dev.thaw.codec.Bytes.avro;
import static dev.thaw.codec.Bytes.framed;
import static dev.thaw.codec.Bytes.json;
import static dev.thaw.codec.Bytes.message;
import static dev.thaw.codec.Bytes.protobuf;
import static dev.thaw.codec.Bytes.record;
import static dev.thaw.codec.Rebuilding.SUBJECT;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.thaw.codec.columns.mapping.FieldPath.Root;
import dev.thaw.codec.encode.PayloadEncoders;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.PayloadSettings;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each logical type in each format, with its schema as Confluent's converters write it. */
class ConnectTypesTest {
  private static final String DATE =
      "{'type':'int','connect.version':1,'connect.name':'io.debezium.time.Date'}";
  private static final String MICROS =
      "{'type':'long','connect.name':'io.debezium.time.MicroTimestamp'}";
  private static final String ZONED =
      "{'type':'string','connect.name':'io.debezium.time.ZonedTimestamp'}";
  private static final String SCALED =
      "{'type':'record','name':'VariableScaleDecimal','namespace':'io.debezium.data',"
          + "'connect.name':'io.debezium.data.VariableScaleDecimal',"
          + "'fields':[{'name':'scale','type':'int'},{'name':'value','type':'bytes'}]}";
  private static final String ROW =
      record(
          "Value", "day:['null'," + DATE + "]", "at:" + MICROS, "seen:" + ZONED, "free:" + SCALED);
  private static final String ROW_VALUE =
      "{'day':{'int':19782},'at':1709210096123456,'seen':'2024-02-29T13:34:56+01:00',"
          + "'free':{'scale':2,'value':'\\u0007Ï'}}";

  @AutoClose private final FakeRegistry registry = new FakeRegistry();
  private final SchemaRegistry client = registry.client();
  private final TestTable table = new TestTable();

  ConnectTypesTest() throws IOException {}

  /** A name is Debezium's if it has a package. An empty value is null, with a reason. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          int32 | Date | | 19782 | date | 2024-02-29
          int32 | Time | | 49500123 | string | 13:45:00.123000
          int64 | Timestamp | | -1 | timestamptz | 1969-12-31T23:59:59.999Z
          bytes | Decimal | 'scale':'2','connect.decimal.precision':'10' | '1234' | decimal(10, 2) | -26588.24
          bytes | Decimal | 'scale':'2' | 'B88=' | decimal(38, 2) | 19.99
          bytes | Decimal | 'scale':'-2','connect.decimal.precision':'4' | 'B88=' | decimal(6, 0) | 199900
          bytes | Decimal | 'scale':'5','connect.decimal.precision':'4' | 'B88=' | decimal(5, 5) | 0.01999
          bytes | Decimal | 'scale':'2','connect.decimal.precision':'50' | 'B88=' | string | 19.99
          bytes | Decimal | 'scale':'2' | '' | decimal(38, 2) |
          int32 | time.Date | | -1 | date | 1969-12-31
          int32 | time.Date | | 2146033979 | date |
          int32 | time.Date | | -735160 | date |
          int32 | time.Time | | 86400000 | string | 24:00:00.000000
          int64 | time.MicroTime | | 1 | string | 00:00:00.000001
          int64 | time.MicroTime | | -3020399000001 | string | -838:59:59.000001
          int64 | time.NanoTime | | 1999 | string | 00:00:00.000001
          int64 | time.Timestamp | | 1000 | timestamp | 1970-01-01T00:00:01
          int64 | time.MicroTimestamp | | -446751899999999 | timestamp | 1955-11-05T06:15:00.000001
          int64 | time.NanoTimestamp | | 1709210096123456789 | timestamp | 2024-02-29T12:34:56.123456
          int64 | time.NanoTimestamp | | 9223372036854775807 | timestamp |
          int64 | time.NanoTimestamp | | -9223372036832400000 | timestamp |
          int64 | time.MicroDuration | | -1500000 | decimal(21, 9) | -1.500000000
          int64 | time.NanoDuration | | 1500000001 | decimal(21, 9) | 1.500000001
          string | time.ZonedTimestamp | | '2024-02-29T13:34:56.5+01:00' | timestamptz | 2024-02-29T12:34:56.500Z
          string | time.ZonedTimestamp | | '-infinity' | timestamptz |
          string | time.ZonedTimestamp | | '0000-00-00T00:00:00Z' | timestamptz |
          string | time.ZonedTime | | '24:00:00Z' | string | 24:00:00Z
          string | time.IsoDate | | '2024-02-29Z' | date | 2024-02-29
          string | time.IsoTimestamp | | '2024-02-29T12:34:56Z' | timestamp | 2024-02-29T12:34:56
          string | time.Interval | | 'P1Y2M3DT4H5M6.78S' | string | P1Y2M3DT4H5M6.78S
          string | time.Date | | 'on another type' | string | on another type
          string | data.Uuid | | '0f8fad5b-d9cb-469f-a165-70867728950e' | uuid | 0f8fad5b-d9cb-469f-a165-70867728950e
          bytes | data.Bits | 'length':'12' | 'AQI=' | string | 001000000001
          bytes | data.Bits | 'length':'2147483647' | 'BQ==' | string | 101
          bytes | data.Unknown | | 'AP8=' | binary | 0x00ff
          string | data.Json | | '__debezium_unavailable_value' | string |
          bytes | data.Unknown | | 'X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==' | binary |
          """)
  void aTypeHasItsMeaningInEveryFormat(
      String type,
      String shortName,
      String parameters,
      String value,
      String column,
      String expected) {
    String name =
        (shortName.contains(".") ? "io.debezium." : "org.apache.kafka.connect.data.") + shortName;
    String given = "{" + Objects.requireNonNullElse(parameters, "") + "}";
    String avro =
        "{'type':'record','name':'Value','connect.name':'Value','fields':[{'name':'c','type':{'type':'%s','connect.name':'%s','connect.parameters':%s}}]}"
            .formatted(type.replace("int32", "int").replace("int64", "long"), name, given);
    String jsonSchema =
        "{'type':'object','properties':{'c':{'connect.index':0,'oneOf':[{'type':'null'},{'type':'%s','connect.type':'%s','title':'%s','connect.parameters':%s}]}}}"
            .formatted(type.startsWith("int") ? "integer" : "string", type, name, given);
    String envelope =
        "{'schema':{'type':'struct','fields':[{'field':'c','type':'%s','name':'%s','parameters':%s}]},'payload':{'c':%s}}"
            .formatted(type, name, given, value);
    Map<PayloadFormat, byte[]> records =
        Map.of(
            PayloadFormat.JSON, json(envelope),
            PayloadFormat.AVRO,
                framed(
                    registry.register("AVRO", avro),
                    avro(avro, "{'c':" + (type.equals("bytes") ? escaped(value) : value) + "}")),
            PayloadFormat.JSON_SCHEMA,
                framed(registry.register("JSON", jsonSchema), json("{'c':" + value + "}")));

    records.forEach(
        (format, bytes) -> {
          TestTable own = new TestTable();
          TypedRow row =
              own.feed(ColumnSettings.ofValue(format), client)
                  .columns
                  .decode(TestTable.withValue(bytes));
          Object found = row.values().getField("c");
          assertThat(own.columns()).as("%s", format).containsExactly("c " + column);
          assertThat(
                  found instanceof ByteBuffer binary
                      ? "0x" + HexFormat.of().formatHex(ByteBuffers.toByteArray(binary))
                      : Objects.toString(found, null))
              .as("%s", format)
              .isEqualTo(expected);
          assertThat(row.failed()).as("%s", format).isEqualTo(expected == null);
        });
  }

  @ParameterizedTest
  @ValueSource(strings = {"SparseDoubleVector", "SparseVector"})
  void aSparseVectorIsAStructUnderEitherOfItsNames(String name) {
    TestTable vectors = new TestTable();
    vectors
        .feed(PayloadFormat.JSON)
        .json(
            ("{'schema':{'type':'struct','name':'io.debezium.data.%s','fields':["
                 + "{'field':'dimensions','type':'int16'},"
                 + "{'field':'vector','type':'map','keys':{'type':'int16'},'values':{'type':'double'}}]},"
                 + "'payload':{'dimensions':25,'vector':[[1,0.5]]}}")
                .formatted(name));

    assertThat(vectors.printedRows()).containsExactly("{dimensions=25, vector={1=0.5}}");
  }

  @Test
  void debeziumsAvroHasDatesAndTimestamps() {
    feed(PayloadFormat.AVRO).add(framed(registry.register("AVRO", ROW), avro(ROW, ROW_VALUE)));

    assertThat(table.columns())
        .containsExactly("day date", "at timestamp", "seen timestamptz", "free string");
    assertThat(table.printedRows())
        .containsExactly(
            "{day=2024-02-29, at=2024-02-29T12:34:56.123456, seen=2024-02-29T12:34:56Z,"
                + " free=19.99}");
  }

  @Test
  void columnsOfTheWrittenFormsStayFilled() {
    String unnamed = ROW.replace("connect.name", "other");
    TestTable.Feed feed = feed(PayloadFormat.AVRO);
    feed.add(framed(registry.register("AVRO", unnamed), avro(unnamed, ROW_VALUE)));
    feed.add(framed(registry.register("AVRO", ROW), avro(ROW, ROW_VALUE)));

    assertThat(table.columns())
        .containsExactly("day int", "at long", "seen string", "free {scale int, value binary}");
    assertThat(table.rows()).hasSize(2).containsOnly(table.rows().get(0));
  }

  @ParameterizedTest
  @CsvSource({
    "day, long, 19782",
    "day, string, 19782",
    "day, date, 2024-02-29",
    "at, timestamptz, 2024-02-29T12:34:56.123456Z",
    "seen, string, 2024-02-29T13:34:56+01:00",
    "free, 'decimal(9,3)', 19.990"
  })
  void aDeclaredTypeTakesTheFormThatSuitsIt(String field, String type, String expected) {
    table
        .feed(
            new ColumnSettings(
                PayloadSettings.of(PayloadFormat.BYTES),
                PayloadSettings.of(PayloadFormat.AVRO),
                List.of(MappingTest.column("c", "value." + field, type))),
            client)
        .add(framed(registry.register("AVRO", ROW), avro(ROW, ROW_VALUE)));

    assertThat(table.rows().get(0).get("c")).hasToString(expected);
  }

  @Test
  void avrosOwnLogicalTypesCountButForADecimalOfNoSize() {
    String schema =
        record(
            "R",
            "at:" + MICROS.replace("}", ",'logicalType':'timestamp-micros'}"),
            "cash:"
                + Bytes.decimal(64, 2)
                    .replace(
                        "}",
                        ",'connect.name':'org.apache.kafka.connect.data.Decimal','connect.parameters':{'scale':'2'}}"));
    feed(PayloadFormat.AVRO)
        .add(framed(registry.register("AVRO", schema), avro(schema, "{'at':1,'cash':'a'}")));

    assertThat(table.columns()).containsExactly("at timestamptz", "cash decimal(38, 2)");
    assertThat(table.printedRows()).containsExactly("{at=1970-01-01T00:00:00.000001Z, cash=0.97}");
  }

  @Test
  void anotherWritersColumnsTakeEitherForm() {
    String schema = record("R", "days:{'type':'array','items':" + DATE + "}", "free:" + SCALED);
    byte[] value =
        framed(
            registry.register("AVRO", schema),
            avro(schema, "{'days':[19782],'free':{'scale':1,'value':'a'}}"));

    assertThat(fitted(value, Rebuilding.struct("days", Rebuilding.list("date"), "free", "double")))
        .hasToString("Record([2024-02-29], 9.7)");
    assertThat(
            fitted(
                value,
                Rebuilding.struct(
                    "days", Rebuilding.list("int"), "free", Rebuilding.struct("scale", "int"))))
        .hasToString("Record([19782], Record(1))");
  }

  @Test
  void aJsonSchemaHasExactNumbersAndNoMeaningAmongAlternatives() {
    int id =
        registry.register(
            "JSON",
            """
            {'type':'object','properties':{
              'price':{'type':'number','connect.type':'bytes','title':'org.apache.kafka.connect.data.Decimal',
                       'connect.parameters':{'scale':'2'}},
              'free':{'type':'object','title':'io.debezium.data.VariableScaleDecimal','properties':{
                'scale':{'type':'integer'},'value':{'type':'string','connect.type':'bytes'}}},
              'either':{'oneOf':[{'type':'integer','title':'io.debezium.time.Date'},{'type':'number'}]}}}
            """);
    feed(PayloadFormat.JSON_SCHEMA)
        .add(
            framed(
                id,
                json(
                    "{'price':12345678901234567.89,'free':{'scale':2,'value':'B88='},'either':3}")));

    assertThat(table.printedRows())
        .containsExactly("{price=12345678901234567.89, free=19.99, either=3.0}");
  }

  @Test
  void confluentsProtobufKeepsOnlyTheNamesOfStructs() {
    int id =
        registry.publish(
            SUBJECT,
            "PROTOBUF",
            """
            syntax = 'proto3'; package shop.public.orders;
            message Value {
              VariableScaleDecimal free = 1; StructuredDate day = 2; string note = 3;
              message VariableScaleDecimal { int32 scale = 1; bytes value = 2; }
              message StructuredDate { int32 year = 1; int32 month = 2; int32 day = 3; string specialValue = 4; }
            }
            """);
    ByteString free =
        message(
            out -> {
              out.writeInt32(1, 2);
              out.writeByteArray(2, new byte[] {7, -49});
            });
    ByteString day =
        message(
            out -> {
              out.writeInt32(1, 2024);
              out.writeInt32(2, 2);
              out.writeInt32(3, 29);
            });
    byte[] full =
        protobuf(
            id,
            out -> {
              out.writeBytes(1, free);
              out.writeBytes(2, day);
            });
    TestTable.Feed feed = feed(PayloadFormat.PROTOBUF);
    feed.add(full);
    feed.add(protobuf(id, out -> out.writeString(3, "__debezium_unavailable_value")));

    assertThat(table.printedRows())
        .containsExactly(
            "{free=19.99, day=2024-02-29, note=}",
            "{kafka_error=note: unchanged, and not sent by Debezium}");
    assertRebuilt(PayloadFormat.PROTOBUF, full);
  }

  @Test
  void avroIsRebuiltFromItsMeanings() {
    String schema =
        record(
            "Value",
            "day:" + DATE,
            "at:['null'," + MICROS + "]",
            "seen:" + ZONED,
            "free:" + SCALED,
            "iso:{'type':'string','connect.name':'io.debezium.time.IsoDate'}",
            "clock:{'type':'long','connect.name':'io.debezium.time.MicroTime'}",
            "took:{'type':'long','connect.name':'io.debezium.time.MicroDuration'}",
            "bits:{'type':'bytes','connect.name':'io.debezium.data.Bits','connect.parameters':{'length':'16'}}");
    String value =
        """
        {'day':19782,'at':{'long':1709210096123456},'seen':'2024-02-29T12:34:56Z','free':{'scale':2,'value':'ab'},
         'iso':'2024-02-29Z','clock':-90000000001,'took':1500001,'bits':'ab'}
        """;

    assertRebuilt(
        PayloadFormat.AVRO, framed(registry.publish(SUBJECT, "AVRO", schema), avro(schema, value)));
  }

  @Test
  void jsonIsRebuiltFromItsMeanings() {
    int id =
        registry.publish(
            SUBJECT,
            "JSON",
            """
            {'type':'object','properties':{
              'at':{'oneOf':[{'type':'null'},{'type':'integer','title':'io.debezium.time.MicroTimestamp'}]},
              'price':{'type':'string','connect.type':'bytes','title':'org.apache.kafka.connect.data.Decimal',
                       'connect.parameters':{'scale':'2'}},
              'blob':{'type':'string','connect.type':'bytes'}}}
            """);

    assertRebuilt(
        PayloadFormat.JSON_SCHEMA,
        framed(id, json("{'at':1709210096123456,'price':'B88=','blob':'AP8='}")));
  }

  private void assertRebuilt(PayloadFormat format, byte[] original) {
    Record row = Rebuilding.decode(format, client, original);

    assertThat(
            new PayloadEncoders(client, true)
                .create(Rebuilding.settings(format), "", row.struct())
                .encode(row))
        .isEqualTo(original);
  }

  private Object fitted(byte[] value, Type type) {
    return new ForeignPayloadDecoder(Root.VALUE, PayloadSettings.of(PayloadFormat.AVRO), client)
        .decode(
            TestTable.withValue(value),
            Types.NestedField.optional(1, "value", type),
            Assertions::fail);
  }

  private TestTable.Feed feed(PayloadFormat format) {
    return table.feed(ColumnSettings.ofValue(format), client);
  }

  /** Quoted base64, as Avro's JSON has those bytes. */
  private static String escaped(String base64) {
    return new String(Base64.getDecoder().decode(base64.replace("'", "")), ISO_8859_1)
        .chars()
        .mapToObj("\\u%04x"::formatted)
        .collect(joining("", "'", "'"));
  }
}
