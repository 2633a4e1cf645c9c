package dev.thaw.codec;

import static dev.thaw.codec.Bytes.framed;
import static dev.thaw.codec.Bytes.json;
import static dev.thaw.codec.Rebuilding.EVERY_TYPE;
import static dev.thaw.codec.Rebuilding.POINT;
import static dev.thaw.codec.Rebuilding.SUBJECT;
import static dev.thaw.codec.Rebuilding.decode;
import static dev.thaw.codec.Rebuilding.everyValue;
import static dev.thaw.codec.Rebuilding.list;
import static dev.thaw.codec.Rebuilding.row;
import static dev.thaw.codec.Rebuilding.settings;
import static dev.thaw.codec.Rebuilding.struct;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.codec.encode.PayloadEncoder;
import dev.thaw.codec.encode.PayloadEncoders;
import dev.thaw.codec.encode.RebuildException;
import dev.thaw.codec.format.PayloadFormat;
import java.io.IOException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Arrays;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types.StructType;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class RebuildJsonSchemaTest {
  @AutoClose private final FakeRegistry registry = new FakeRegistry();
  private final SchemaRegistry client = registry.client();
  private final PayloadEncoders encoders = new PayloadEncoders(client, true);

  RebuildJsonSchemaTest() throws IOException {}

  @Test
  void typedColumnsGiveBackWhatTheSchemaDeclares() {
    int id = registry.publish(SUBJECT, "JSON", Samples.JSON_SCHEMA);
    Record row = decode(PayloadFormat.JSON_SCHEMA, client, framed(id, json(Samples.JSON_VALUE)));

    assertThat(text(row))
        .isEqualTo(
            """
            {'id':7,'ratio':1.0,'price':12.34,'flag':true,'color':'red',\
            'at':'2024-02-29T12:34:56.123Z','day':'2024-02-29',\
            'key':'123e4567-e89b-12d3-a456-426614174000','items':[{'sku':'a','n':2}],\
            'tags':{'x':1},'extra':{'a':[1.10,null]},'either':'5'}\
            """);
  }

  @Test
  void aDerivedSchemaDescribesThePlainJson() {
    PayloadEncoder plain = encoders.create(settings(PayloadFormat.JSON), "", EVERY_TYPE);
    PayloadEncoder encoder = encoder(EVERY_TYPE);

    assertThat(encoder.encode(everyValue())).isEqualTo(framed(1, plain.encode(everyValue())));
    assertThat(encoder.encode(row(EVERY_TYPE))).isEqualTo(framed(1, plain.encode(row(EVERY_TYPE))));
    Record decoded = decode(PayloadFormat.JSON_SCHEMA, client, encoder.encode(everyValue()));
    assertThat(decoded.getField("day")).isEqualTo(everyValue().getField("day"));
  }

  @Test
  void aNullIsWrittenOrLeftOutOrDefaultedAsTheSchemaAllows() {
    registry.publish(
        SUBJECT,
        "JSON",
        """
        {'properties':{'maybe':{'type':['string','null']},'absent':{'type':'string'},
          'n':{'type':'integer','default':3}},
         'required':['n'],'oneOf':[{'properties':{'a':{'type':['integer','null']}},'required':['a']},
          {'properties':{'b':{'type':'integer'}},'required':['b']}]}
        """);
    StructType type = struct("b", "int", "a", "int", "maybe", "string", "absent", "string");

    assertThat(text(row(type, 1))).isEqualTo("{'maybe':null,'n':3,'b':1}");
  }

  @Test
  void timesAndAlternativesConvertAndReferencesAreFollowed() {
    registry.registerReference(
        "p.json", "JSON", "{'properties':{'X':{'type':'string'},'next':{'$ref':'#'}}}");
    registry.publish(
        SUBJECT,
        "JSON",
        """
        {'properties':{'ms':{'type':'integer'},'days':{'type':'integer'},
          'at':{'type':'string','format':'date-time'},'p':{'$ref':'p.json'},
          'either':{'oneOf':[{'type':'string'},{'type':'integer'}]}}}
        """,
        "p.json");
    StructType either = struct("connect_union_field_0", "string", "connect_union_field_1", "long");
    StructType type =
        struct("ms", "timestamp", "days", "date", "at", "long", "p", POINT, "either", either);
    Record row =
        row(
            type,
            LocalDateTime.parse("1970-01-01T00:00:01"),
            LocalDate.parse("1970-01-03"),
            1500L,
            row(POINT, 4),
            row(either, null, 5L));

    assertThat(text(row))
        .isEqualTo("{'ms':1000,'days':2,'at':'1970-01-01T00:00:01.5Z','p':{'X':'4'},'either':5}");
  }

  @Test
  void whatDoesNotFitIsNamedButNotQuoted() {
    assertMisfit("{'type':'integer'}", "long", null);
    assertMisfit("{'type':'integer'}", "double", 12.345);
    assertMisfit("{'type':'boolean'}", "long", 12345L);
    assertMisfit("{'enum':['red']}", "string", "12345");
    assertMisfit("{'type':'object'}", "string", "{12345");
    assertMisfit("{'items':{'type':'integer'}}", list("int"), Arrays.asList(12345, null));
  }

  private void assertMisfit(String property, Object column, Object value) {
    registry.publish(SUBJECT, "JSON", "{'required':['x'],'properties':{'x':" + property + "}}");

    assertThatThrownBy(() -> text(row(struct("x", column), value)), property)
        .isInstanceOf(RebuildException.class)
        .hasMessageContainingAll("column x", "rebuild.value.")
        .hasMessageNotContaining("345");
  }

  private PayloadEncoder encoder(StructType type) {
    return encoders.create(settings(PayloadFormat.JSON_SCHEMA), "", type);
  }

  private String text(Record row) {
    byte[] framed = encoder(row.struct()).encode(row);
    return new String(framed, 5, framed.length - 5, UTF_8).replace('"', '\'');
  }
}
