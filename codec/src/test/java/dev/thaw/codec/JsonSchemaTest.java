package dev.thaw.codec;

import static dev.thaw.codec.Bytes.framed;
import static dev.thaw.codec.Bytes.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.codec.format.PayloadFormat;
import java.io.IOException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class JsonSchemaTest {
  @AutoClose private final FakeRegistry registry = new FakeRegistry();
  private final TestTable table = new TestTable();
  private final TestTable.Feed feed =
      table.feed(ColumnSettings.ofValue(PayloadFormat.JSON_SCHEMA), registry.client());

  JsonSchemaTest() throws IOException {}

  @Test
  void everyTypeHasTheColumnThatSqlExpects() {
    add(Samples.JSON_SCHEMA, Samples.JSON_VALUE);

    assertThat(table.columns())
        .containsExactly(
            "id long",
            "ratio double",
            "price decimal(38, 2)",
            "flag boolean",
            "color string",
            "at timestamptz",
            "day date",
            "key uuid",
            "items [{sku string, n long}]",
            "tags map<string, long>",
            "extra string",
            "either string");
    assertThat(table.printedRows())
        .containsExactly(
            "{id=7, ratio=1.0, price=12.34, flag=true, color=red, at=2024-02-29T12:34:56.123Z,"
                + " day=2024-02-29, key=123e4567-e89b-12d3-a456-426614174000, items=[{sku=a, n=2}],"
                + " tags={x=1}, extra={\"a\":[1.10,null]}, either=5}");
  }

  @Test
  void referencesAreFollowedButNeverFetched() {
    registry.registerReference(
        "types/city.json",
        "JSON",
        "{'definitions':{'a b':{'$ref':'#/definitions/n'},'n':{'type':'integer'}}}");
    registry.registerReference(
        "address.json",
        "JSON",
        "{'properties':{'zip':{'$ref':'./city.json#/definitions/a%20b'}}}",
        "types/city.json");
    String schema =
        "{'properties':{'home':{'$ref':'address.json'},'other':{'$ref':'%s/other.json'}}}"
            .formatted(registry.url("http"));

    feed.add(
        framed(
            registry.register("JSON", schema, "address.json"),
            json("{'home':{'zip':5},'other':{'a':1}}")));

    assertThat(table.columns()).containsExactly("home {zip long}", "other string");
    assertThat(table.printedRows()).containsExactly("{home={zip=5}, other={\"a\":1}}");
    assertThat(registry.requests).hasValue(3);
  }

  @Test
  void aSchemaInsideItselfIsJson() {
    add("{'properties':{'n':{'type':'integer'},'next':{'$ref':'#'}}}", "{'n':1,'next':{'n':2}}");

    assertThat(table.printedRows()).containsExactly("{n=1, next={\"n\":2}}");
  }

  @Test
  void alternativesShareTheirFields() {
    add(
        "{'type':'object','oneOf':[{'properties':{'a':{'const':1}}},{'properties':{'b':{'type':'boolean'}}}]}",
        "{'b':true}");

    assertThat(table.columns()).containsExactly("a long", "b boolean");
  }

  @Test
  void aValueOfAnotherTypeIsReported() {
    add(Samples.JSON_SCHEMA, "{'id':1.5,'flag':true,'items':'secret'}");
    add(Samples.JSON_SCHEMA, "[]");

    assertThat(table.printedRows())
        .containsExactly(
            "{kafka_error=id: cannot be read as long; items: not of the type that its schema says,"
                + " flag=true}",
            "{kafka_error=value: not of the type that its schema says}");
  }

  private void add(String schema, String value) {
    feed.add(framed(registry.register("JSON", schema), json(value)));
  }
}
