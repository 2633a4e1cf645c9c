package dev.thaw.codec;

import static dev.thaw.codec.Bytes.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import dev.thaw.codec.columns.convert.DeclaredType;
import dev.thaw.codec.columns.convert.FieldEncoding;
import dev.thaw.codec.columns.convert.TimeFormat;
import dev.thaw.codec.columns.convert.ValueCast;
import dev.thaw.codec.columns.mapping.FieldPath;
import dev.thaw.codec.decode.json.JsonReader;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.PayloadSettings;
import dev.thaw.codec.value.InvalidValue;
import dev.thaw.codec.value.LogicalValue;
import dev.thaw.codec.value.StructValue;
import dev.thaw.codec.value.ValueShape;
import dev.thaw.codec.value.ValueText;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Declared types over what Connect and Debezium write without a schema. */
class DeclaredConnectTest {
  @Test
  void aCountOfDaysIsADate() {
    TestTable table = new TestTable();
    table
        .feed(
            new ColumnSettings(
                PayloadSettings.of(PayloadFormat.BYTES),
                PayloadSettings.of(PayloadFormat.JSON),
                List.of(MappingTest.column("day", "value.day", "date"))))
        .json("{'day':19782}");

    assertThat(table.printedRows()).containsExactly("{day=2024-02-29}");
  }

  /** After a ! comes part of the reason for a null. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          other | date | | 20240229 | !yyyyMMdd
          other | date | | 202402 | !epoch-days
          other | date | | 86400 | !epoch-days
          other | date | | -25567 | 1900-01-01
          other | date | | 2146033979 | !outside the years
          other | date | | '2024-02-29Z' | 2024-02-29
          other | date | | {'year':2024,'month':2,'day':29} | 2024-02-29
          other | time | | {'hour':1,'minute':2,'second':3,'nano':4} | !cannot be read
          other | time | | '13:45:00.5+02:00' | 11:45:00.500
          other | time | time-ms | 1000 | 00:00:01
          other | time | time-us | 86400000000 | !cannot be read
          other | string | time-us | 86400000000 | 24:00:00.000000
          other | timestamp | | 253402300799000 | !epoch-ms
          other | timestamp | | 9223372036854775807 | !outside the years
          other | timestamp | epoch-us | 129600000000 | 1970-01-02T12:00
          other | decimal(10,2) | | '1234' | 1234.00
          other | decimal(10,2) | | 'B88=' | !format: base64
          other | decimal(10,2) | | {'scale':2,'value':'1234'} | !format: base64
          other | decimal(10,2) | base64 | '1234' | -26588.24
          other | decimal(10,2) | base64 | 19.99 | 19.99
          other | decimal(10,2) | base64 | '19.99' | !not base64
          other | string | base64 | {'scale':3,'value':'B88='} | 1.999
          other | long | base64 | 'B88=' | 1999
          other | binary | | 'AP8=' | QVA4PQ==
          other | binary | base64 | 'AP8=' | AP8=
          other | binary | base64 | '_-8=' | /+8=
          other | binary | hex | '00ff' | AP8=
          other | string | bits(12) | 'AQI=' | 001000000001
          other | long | bits(12) | 'AQI=' | 513
          other | double | interval | 1500000 | 1.5
          other | double | interval | 'P1Y1M-1DT1H1M-0.5S' | 3.40668595E7
          other | double | | 'P0Y0M0DT0H0M1S' | !format: interval
          other | float | | 'NaN' | NaN
          other | double | | 'NEGATIVE_INFINITY' | -Infinity
          other | string | | '__debezium_unavailable_value' | !not sent
          postgresql | date | | 2932896 | 9999-12-31
          postgresql | date | | 20240229 | !yyyyMMdd
          postgresql | time | | 3600000000 | 01:00
          postgresql | time | | 3600000 | !time-ms
          mysql | time | | 3600000 | 00:00:03.600
          postgresql | timestamp | | 0 | 1970-01-01T00:00
          postgresql | timestamp | | 1709210096123 | 2024-02-29T12:34:56.123
          postgresql | timestamp | | -446751899999999 | 1955-11-05T06:15:00.000001
          postgresql | timestamp | | -446751899999 | !epoch-ms
          postgresql | timestamp | | -63517780800000 | !epoch-ms
          postgresql | timestamp | | 253402300799000 | 9999-12-31T23:59:59
          postgresql | timestamp | | 253402300799999999 | 9999-12-31T23:59:59.999999
          postgresql | decimal(10,2) | | 'B88=' | 19.99
          postgresql | decimal(10,2) | | 'AYag' | 1000.00
          postgresql | decimal(10,2) | | 'AAAB' | 0.01
          postgresql | timestamptz | | 1709210096 | 2024-02-29T12:34:56Z
          postgresql | decimal(10,2) | | '19.99' | 19.99
          postgresql | decimal(10,2) | | '12345678' | 12345678.00
          postgresql | decimal(10,2) | | '1234' | !base64 or text
          postgresql | decimal(10,2) | | 'free' | !base64 or text
          postgresql | decimal(10,2) | text | '1234' | 1234.00
          postgresql | double | | 'B88=' | !a decimal type
          postgresql | double | | {'scale':3,'value':'B88='} | 1.999
          postgresql | decimal(18,2) | | 'Infinity' | !base64 or text
          postgresql | decimal(18,2) | | '+Inf' | !base64 or text
          postgresql | decimal(18,2) | | 'sNaN' | !base64 or text
          postgresql | decimal(18,2) | | 'NULL' | !base64 or text
          postgresql | decimal(18,2) | | 'nULL' | !base64 or text
          postgresql | decimal(18,2) | | 'None' | !base64 or text
          postgresql | decimal(18,2) | | 'FREE' | !base64 or text
          postgresql | decimal(18,2) | | 'NotFound' | !base64 or text
          postgresql | long | | '1234' | 1234
          postgresql | double | | '1234' | 1234.0
          postgresql | timestamp | | 5097600000 | !epoch-ms
          postgresql | timestamp | | 5097600000000 | !epoch-ms
          postgresql | date | | 5097600000000 | !epoch-ms
          postgresql | timestamp | | 4102444800000 | 2100-01-01T00:00
          postgresql | timestamp | | 253370764800000 | !epoch-ms
          postgresql | timestamp | | 253370764800000000 | 9999-01-01T00:00
          postgresql | timestamp | | 1709210096123456 | 2024-02-29T12:34:56.123456
          postgresql | timestamp | | 1709210096123456789 | !epoch-ms
          postgresql | timestamp | | 9223372036825200000 | !outside the years
          sqlserver | timestamp | | 1709210096123456789 | 2024-02-29T12:34:56.123456
          sqlserver | timestamp | | 253370764800000000 | !epoch-ms
          postgresql | binary | | 'AP8=' | AP8=
          postgresql | binary | | '00ff' | !base64 or text
          other | string | | {'$oid':'65e0a1b2c3d4e5f601234567'} | 65e0a1b2c3d4e5f601234567
          other | binary | | {'$oid':'00ff'} | AP8=
          other | long | | {'$numberLong':'9007199254740993'} | 9007199254740993
          other | decimal(10,2) | | {'$numberDecimal':'1234'} | 1234.00
          other | decimal(10,2) | | {'$numberDecimal':'NaN'} | !cannot be read
          other | double | | {'$numberDouble':'-Infinity'} | -Infinity
          other | timestamptz | | {'$date':1000} | 1970-01-01T00:00:01Z
          other | timestamptz | | {'$date':{'$numberLong':'-1'}} | 1969-12-31T23:59:59.999Z
          other | date | | {'$date':'2024-02-29T12:00:00Z'} | 2024-02-29
          other | timestamptz | | {'$timestamp':{'t':60,'i':1}} | 1970-01-01T00:01Z
          other | binary | | {'$binary':'AP8=','$type':'00'} | AP8=
          other | uuid | | {'$binary':{'base64':'D4+tW9nLRp+hZXCGdyiVDg==','subType':'04'}} | 0f8fad5b-d9cb-469f-a165-70867728950e
          other | uuid | | {'$binary':'D4+tW9nLRp+hZXCGdyiVDg==','$type':'03'} | !legacy UUID
          other | string | | {'$minKey':1} | {"$minKey":1}
          """)
  void aValueIsReadOrItsFormatIsNamed(
      String connector, String word, String format, String value, String expected) {
    String source = connector.equals("other") ? "null" : "{'connector':'" + connector + "'}";
    StructValue whole = parse("{'after':{'c':%s},'op':'c','source':%s}".formatted(value, source));

    Object cast =
        cast(declared(word, format), ((StructValue) whole.get("after")).get("c"), whole, "after.c");

    if (expected.startsWith("!")) {
      assertThat(cast)
          .isInstanceOfSatisfying(
              InvalidValue.class, it -> assertThat(it.reason()).contains(expected.substring(1)));
    } else {
      assertThat(cast instanceof ByteBuffer ? ValueText.of(cast) : cast.toString())
          .isEqualTo(expected);
    }
  }

  @Test
  void textIsNotBase64UnderASchemaOrOutsideTheRow() {
    StructValue event =
        parse("{'after':{'c':'1234'},'op':'c','source':{'connector':'postgresql'}}");
    DeclaredType decimal = declared("decimal(10,2)", null);

    assertThat(cast(decimal, "1234", event.mapped((name, value) -> value), "after.c"))
        .hasToString("1234.00");
    assertThat(cast(decimal, "5678", event, "source.c")).hasToString("5678.00");
  }

  @Test
  void onlyAColumnAndTheElementsOfItsArrayAreInDebeziumsEncodings() {
    StructValue event =
        parse(
            "{'after':{'days':[90000],'doc':'[90000]','l':[{'d':90000}]},"
                + "'op':'c','source':{'connector':'postgresql'}}");
    Function<String, Object> at = path -> cast(declared("date", null), 90000L, event, path);

    assertThat(Stream.of("after.days", "after.days[0]").map(at))
        .containsOnly(LocalDate.ofEpochDay(90000));
    assertThat(Stream.of("after.doc[0]", "after.l.d", "source.day").map(at))
        .hasOnlyElementsOfType(InvalidValue.class);
  }

  @Test
  void aLongArrayInAWideEventTakesLinearTime() {
    StructValue event =
        parse(
            "{'after':{'l':[%s{}]},'op':'c','source':{'connector':'postgresql'}%s}"
                .formatted("{'d':1},".repeat(100_000), ",'x':1".repeat(100_000)));
    DeclaredType date = declared("date", null);
    List<Object> path = List.of("after", "l", "d");

    assertTimeoutPreemptively(
        Duration.ofSeconds(10),
        () -> LongStream.range(0, 100_000).forEach(day -> date.cast(day, event, path)));
  }

  @Test
  void aZoneDoesNotMoveTheInstantOfACountUnderASchema() {
    LogicalValue ten = new LogicalValue(LocalDateTime.parse("2024-02-29T10:00"), 1709200800000000L);
    TimeFormat berlin = TimeFormat.AUTO.in(ZoneId.of("Europe/Berlin"));

    assertThat(ValueCast.to(ValueShape.TIMESTAMPTZ.type(), ten, berlin))
        .hasToString("2024-02-29T10:00Z");
    assertThat(ValueCast.to(ValueShape.TIMESTAMP.type(), ten, berlin))
        .hasToString("2024-02-29T11:00");
  }

  @Test
  void aChangeEventsPlaceholdersAreNoValuesEvenUndeclared() {
    TestTable table = new TestTable();
    String event = "{'after':{'note':'%s'},'op':'u','source':{'connector':'postgresql'}}";
    table
        .feed(PayloadFormat.JSON)
        .json(event.formatted("a"), event.formatted("__debezium_unavailable_value"));

    assertThat(table.rows().get(1))
        .containsEntry("after", Map.of())
        .containsEntry("kafka_error", "after.note: unchanged, and not sent by Debezium");
  }

  private static Object cast(DeclaredType type, Object found, StructValue whole, String path) {
    return type.cast(found, whole, FieldPath.parse("value." + path).orElseThrow().steps());
  }

  private static DeclaredType declared(String word, String format) {
    Type.PrimitiveType type = Types.fromPrimitiveString(word);
    Optional<FieldEncoding> encoding =
        Optional.ofNullable(format).flatMap(it -> FieldEncoding.named(it, type));
    return new DeclaredType(
        type,
        format == null || encoding.isPresent() ? TimeFormat.AUTO : TimeFormat.of(format, type),
        encoding);
  }

  private static StructValue parse(String text) {
    return (StructValue) JsonReader.parse(ByteBuffer.wrap(json(text)));
  }
}
