package dev.thaw.codec;

import static dev.thaw.codec.Bytes.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.codec.columns.mapping.FieldPath.Root;
import dev.thaw.codec.decode.json.JsonReader;
import dev.thaw.codec.format.DecodedValue;
import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.PayloadSettings;
import dev.thaw.codec.value.LogicalValue;
import dev.thaw.codec.value.ValueShape;
import dev.thaw.codec.value.ValueText;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConnectEnvelopeTest {
  private static final String PRICE =
      "{'field':'price','type':'bytes','optional':true,'default':'AQ==',"
          + "'name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'2'}}";

  private final TestTable table = new TestTable();
  private final JsonReader reader = new JsonReader();

  @Test
  void thePayloadsFieldsAreTheColumnsAndNullStaysNull() {
    table
        .feed(PayloadFormat.JSON)
        .json(
            envelope("{'price':'B88='}", PRICE),
            envelope("{'price':19.990}", PRICE),
            envelope("{'price':20}", PRICE),
            envelope("{'price':null}", PRICE),
            envelope("null", PRICE),
            envelope("{'price':'?'}", PRICE));

    assertThat(table.columns()).containsExactly("price decimal(38, 2)");
    assertThat(table.printedRows())
        .containsExactly(
            "{price=19.99}",
            "{price=19.99}",
            "{price=20.00}",
            "{}",
            "{}",
            "{kafka_error=price: not base64}");
  }

  @Test
  void columnsAndPathsForTheEnvelopeItselfStayFilled() {
    PayloadSettings json =
        new PayloadSettings(PayloadFormat.JSON, Optional.empty(), Optional.of(true));
    TestTable.Feed feed =
        table.feed(
            new ColumnSettings(
                json,
                json,
                List.of(
                    MappingTest.column("sent", "value.payload.price", null),
                    MappingTest.column("cost", "value.payload.price", "decimal(9,2)"))));
    // A third field makes it plain JSON, as every envelope was to release 0.1.0.
    byte[] plain = json("{'schema':{'type':'struct'},'payload':{'price':'1'},'x':null}");
    feed.add(plain, plain);
    byte[] enveloped = json(envelope("{'price':'1234'}", PRICE));
    feed.add(enveloped, enveloped);

    Map<String, Object> row = table.rows().get(1);
    assertThat(row)
        .containsEntry("price", new BigDecimal("-26588.24"))
        .containsEntry("cost", new BigDecimal("-26588.24"))
        .containsEntry("sent", "1234")
        .containsEntry("payload", Map.of("price", "1234"))
        .doesNotContainKeys("kafka_error", "sent_decimal");
    assertThat(row.get("kafka_key_decoded")).asString().endsWith("payload={price=1234}}");
  }

  @Test
  void aFieldNamedPayloadDoesNotHideTheEnvelopesOwn() {
    table
        .feed(
            new ColumnSettings(
                PayloadSettings.of(PayloadFormat.BYTES),
                PayloadSettings.of(PayloadFormat.JSON),
                List.of(
                    MappingTest.column("outer", "value.payload.id", "long"),
                    MappingTest.column("inner", "value.payload.payload.id", "long"),
                    MappingTest.column("sku", "value.payload.sku", "long"))))
        .json(
            envelope(
                "{'id':7,'payload':'{\\'id\\':99,\\'sku\\':3}'}",
                "{'field':'id','type':'int64'},{'field':'payload','type':'string'}"));

    assertThat(table.printedRows()).containsExactly("{outer=7, inner=99, sku=3}");
  }

  @Test
  void aKeyMayBeOneValue() {
    PayloadSettings json = PayloadSettings.of(PayloadFormat.JSON);
    table
        .feed(new ColumnSettings(json, json, List.of()))
        .add(
            json("{'payload':19782,'schema':{'type':'int32','name':'io.debezium.time.Date'}}"),
            null);

    assertThat(table.printedRows()).containsExactly("{kafka_key_decoded=2024-02-29}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'type':'int16' | 7 | int | 7
          'type':'int32' | 2147483648 | int |
          'type':'int64' | '1' | long |
          'type':'float' | 1.1 | float | 1.1
          'type':'float' | 1e39 | float |
          'type':'double' | '-Infinity' | double | -Infinity
          'type':'double' | 3 | double | 3.0
          'type':'array','items':{'type':'int32','name':'io.debezium.time.Date'} | [1,null] | [date] | [1970-01-02, null]
          'type':'array','items':{'type':'double'},'name':'io.debezium.data.DoubleVector' | [1.5,2] | [double] | [1.5, 2.0]
          'type':'map','keys':{'type':'string'},'values':{'type':'boolean'} | {'k':true} | map<string, boolean> | {k=true}
          'type':'map','keys':{'type':'int16'},'values':{'type':'double'} | [[3,0.5]] | map<int, double> | {3=0.5}
          'type':'map','keys':{'type':'int16'},'values':{'type':'double'} | [[null,0.5]] | map<int, double> |
          'type':'struct','fields':[],'name':'io.debezium.time.StructuredDate' | {'year':0,'month':0,'day':0} | date |
          'type':'struct','fields':[],'name':'io.debezium.time.StructuredZonedTime' | {'hour':24,'minute':0,'second':0,'nanos':0,'offsetSeconds':3600} | string | 24:00:00.000000+01:00
          """)
  void aFieldHasItsSchemasTypeOrIsReported(
      String schema, String value, String column, String expected) {
    TypedRow row =
        table
            .feed(PayloadFormat.JSON)
            .columns
            .decode(
                TestTable.withValue(
                    json(envelope("{'c':" + value + "}", "{'field':'c'," + schema + "}"))));

    assertThat(table.columns()).containsExactly("c " + column);
    assertThat(Objects.toString(row.values().getField("c"), null)).isEqualTo(expected);
    assertThat(row.failed()).isEqualTo(expected == null);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'schema':{'type':'string'},'payload':'a','more':1}",
        "{'schema':{'type':'string'},'body':'a'}",
        "{'schema':'orders-v1','payload':{}}",
        "{'schema':null,'payload':{}}",
        "{'schema':{'type':'object','properties':{}},'payload':{}}",
        "{'schema':{'type':'struct','fields':[{'name':'a','type':'string'}]},'payload':{}}",
        "{'schema':{'type':'array'},'payload':[]}"
      })
  void anythingElseIsPlainJson(String text) {
    DecodedValue decoded = read(text);

    assertThat(decoded.shape()).isSameAs(ValueShape.NOTHING);
    assertThat(ValueText.of(decoded.value())).isEqualTo(text.replace('\'', '"'));
  }

  @Test
  void aSchemaIsCompiledOnceAndTheWholeJsonIsKept() {
    String text = envelope("{'price':'B88='}", PRICE);
    DecodedValue first = read(text);
    DecodedValue other = read(text.replace("'2'", "'3'"));

    assertThat(read(envelope("{}", PRICE)).shape())
        .isSameAs(first.shape())
        .isNotEqualTo(other.shape());
    assertThat(((LogicalValue) first.value()).written())
        .isEqualTo(JsonReader.parse(ByteBuffer.wrap(json(text))));
  }

  @Test
  void anotherWritersStructTakesThePayloadOrTheEnvelope() {
    ForeignPayloadDecoder payloads =
        new ForeignPayloadDecoder(
            Root.VALUE, PayloadSettings.of(PayloadFormat.JSON), TestTable.NO_REGISTRY);
    EncodedRecord record = TestTable.withValue(json(envelope("{'price':'B88='}", PRICE)));

    assertThat(
            Stream.of(
                    Rebuilding.struct("price", "double"),
                    Rebuilding.struct("payload", Rebuilding.struct("price", "string")))
                .map(
                    type ->
                        payloads.decode(
                            record, Types.NestedField.optional(1, "v", type), Assertions::fail))
                .map(Object::toString))
        .containsExactly("Record(19.99)", "Record(Record(B88=))");
  }

  private DecodedValue read(String text) {
    return reader.read(ByteBuffer.wrap(json(text)));
  }

  private static String envelope(String payload, String field) {
    return "{'schema':{'type':'struct','fields':[%s]},'payload':%s}".formatted(field, payload);
  }
}
