package dev.thaw.codec;

import static dev.thaw.codec.Bytes.avro;
import static dev.thaw.codec.Bytes.decimal;
import static dev.thaw.codec.Bytes.framed;
import static dev.thaw.codec.Bytes.logical;
import static dev.thaw.codec.Bytes.record;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.codec.columns.table.ColumnChanges;
import dev.thaw.codec.format.PayloadFormat;
import java.io.IOException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AvroTest {
  @AutoClose private final FakeRegistry registry = new FakeRegistry();
  private final TestTable table = new TestTable();
  private final TestTable.Feed feed =
      table.feed(ColumnSettings.ofValue(PayloadFormat.AVRO), registry.client());

  AvroTest() throws IOException {}

  @Test
  void everyTypeHasTheColumnThatSqlExpects() {
    add(Samples.AVRO, Samples.AVRO_VALUE);

    assertThat(table.columns())
        .containsExactly(
            "flag boolean",
            "small int",
            "big long",
            "single float",
            "wide double",
            "text string",
            "blob binary",
            "hash binary",
            "color string",
            "price decimal(9, 2)",
            "id uuid",
            "day date",
            "clock string",
            "at timestamptz",
            "wall timestamp",
            "maybe string",
            "either {long long, Card {last4 string}}",
            "items [{sku string, counts [int]}]",
            "tags map<string, long>");
    assertThat(table.printedRows())
        .containsExactly(
            "{flag=true, small=-1, big=9007199254740993, single=1.5, wide=2.25, text=é😀,"
                + " blob=0x6162, hash=0x6364, color=GREEN, price=12.34,"
                + " id=123e4567-e89b-12d3-a456-426614174000, day=2024-02-29, clock=01:02:03.004000,"
                + " at=2024-02-29T12:34:56.123456Z, wall=2024-02-29T12:34:56.123,"
                + " either={Card={last4=4242}}, items=[{sku=a, counts=[1, null]}], tags={x=1}}");
  }

  @ParameterizedTest
  @CsvSource({
    "int, date, -1, date, 1969-12-31",
    "int, time-millis, 86399999, string, 23:59:59.999000",
    "long, time-micros, 1, string, 00:00:00.000001",
    "long, timestamp-millis, -1, timestamptz, 1969-12-31T23:59:59.999Z",
    "long, timestamp-micros, -1, timestamptz, 1969-12-31T23:59:59.999999Z",
    "long, timestamp-nanos, 1709210096123456789, timestamptz, 2024-02-29T12:34:56.123456Z",
    "long, local-timestamp-millis, 1001, timestamp, 1970-01-01T00:00:01.001",
    "long, local-timestamp-micros, 1001, timestamp, 1970-01-01T00:00:00.001001",
    "long, local-timestamp-nanos, -1, timestamp, 1969-12-31T23:59:59.999999",
    "long, no-such-type, 5, long, 5"
  })
  void timesKeepTheirUnitAndZone(
      String type, String logicalType, String value, String column, String expected) {
    add(record("R", "t:" + logical(type, logicalType)), "{'t':" + value + "}");

    assertThat(table.columns()).containsExactly("t " + column);
    assertThat(table.printedRows()).containsExactly("{t=" + expected + "}");
  }

  @Test
  void aValueWithNoTypedFormIsNullAndTheRestOfItsRowStays() {
    String schema =
        record(
            "R",
            "n:'int'",
            "id:" + logical("string", "uuid"),
            "at:" + logical("long", "timestamp-millis"),
            "price:" + decimal(2, 0));
    add(schema, "{'n':1,'id':'123E4567-E89B-12D3-A456-426614174000','at':0,'price':'c'}");
    TypedRow row = add(schema, "{'n':2,'id':'1-2-3-4-5','at':9223372036854775807,'price':'d'}");

    assertThat(row.failed()).isTrue();
    assertThat(table.printedRows())
        .containsExactly(
            "{n=1, id=123e4567-e89b-12d3-a456-426614174000, at=1970-01-01T00:00Z, price=99}",
            "{kafka_error=id: not a UUID; at: outside the years 1 to 9999; price: the value does"
                + " not fit the column, n=2}");
  }

  @Test
  void rarerLogicalTypesAreReadToo() {
    add(
        record(
            "R",
            "id:{'type':'fixed','name':'Id','size':16,'logicalType':'uuid'}",
            "took:{'type':'fixed','name':'Took','size':12,'logicalType':'duration'}",
            "exact:" + logical("bytes", "big-decimal"),
            "vast:" + decimal(50, 1)),
        "{'id':'0123456789abcdef','took':'\\u0001\\u0000\\u0000\\u0000\\u0002\\u0000\\u0000\\u0000ÿÿÿÿ','exact':'\\u0002{\\u0004','vast':'{'}");

    assertThat(table.printedRows())
        .containsExactly(
            "{id=30313233-3435-3637-3839-616263646566, took={months=1, days=2, millis=4294967295},"
                + " exact=1.23, vast=12.3}");
  }

  @Test
  void aRecordInsideItselfIsJsonAndAnEmptyOneHasNoColumn() {
    add(
        record("Node", "n:'int'", "none:" + record("Empty"), "next:['null','Node']"),
        "{'n':1,'none':{},'next':{'Node':{'n':2,'none':{},'next':null}}}");
    add(record("Empty"), "{}");

    assertThat(table.columns()).containsExactly("n int", "next string");
    assertThat(table.printedRows())
        .containsExactly("{n=1, next={\"n\":2,\"none\":{},\"next\":null}}", "{}");
  }

  @Test
  void aValueThatIsNoRecordHasOneColumn() {
    add("'long'", "5");
    feed.add(framed(registry.register("AVRO", "'bytes'"), new byte[] {7, 8}));

    assertThat(table.printedRows())
        .containsExactly("{kafka_value_decoded=5}", "{kafka_value_decoded_binary=0x0708}");
  }

  @Test
  void referencesOfReferencesAreFollowed() {
    registry.registerReference("City", "AVRO", record("City", "name:'string'"));
    registry.registerReference("an address/v1", "AVRO", record("Address", "city:'City'"), "City");
    int id =
        registry.register(
            "AVRO", record("Customer", "home:'Address'", "born:'City'"), "an address/v1", "City");

    feed.add(
        framed(id, avro(record("Flat", "a:'string'", "b:'string'"), "{'a':'Oslo','b':'Rome'}")));

    assertThat(table.printedRows()).containsExactly("{home={city={name=Oslo}}, born={name=Rome}}");
  }

  @Test
  void oldAndNewWritersInterleave() {
    String old =
        record(
            "R",
            "n:'int'",
            "gone:'string'",
            "price:" + decimal(4, 1),
            "items:{'type':'array','items':" + record("I", "w:'float'") + "}");
    String next =
        record(
            "R",
            "n:'long'",
            "price:" + decimal(8, 1),
            "items:{'type':'array','items':" + record("I", "w:'double'", "sku:'string'") + "}");
    byte[] first =
        framed(
            registry.register("AVRO", old),
            avro(old, "{'n':1,'gone':'x','price':'d','items':[{'w':0.5}]}"));
    byte[] second =
        framed(
            registry.register("AVRO", next),
            avro(next, "{'n':5000000000,'price':'dd','items':[{'w':0.1,'sku':'a'}]}"));

    feed.add(first);
    TypedRow widened = feed.add(second);
    int commits = table.commits();

    assertThat(feed.add(first).schema()).isSameAs(widened.schema());
    assertThat(table.commits()).isEqualTo(commits).isEqualTo(3);
    assertThat(table.columns())
        .containsExactly(
            "n long", "gone string", "price decimal(8, 1)", "items [{w double, sku string}]");
    assertThat(table.printedRows())
        .containsExactly(
            "{n=1, gone=x, price=10.0, items=[{w=0.5}]}",
            "{n=5000000000, price=2570.0, items=[{w=0.1, sku=a}]}",
            "{n=1, gone=x, price=10.0, items=[{w=0.5}]}");
  }

  @Test
  void aChangeThatIcebergCannotExpressGetsASecondColumn() {
    add(record("R", "x:'int'"), "{'x':1}");
    add(record("R", "x:'string'"), "{'x':'one'}");
    add(record("R", "x:" + record("X", "y:'int'")), "{'x':{'y':1}}");
    add(record("R", "x:'int'"), "{'x':2}");

    assertThat(table.columns()).containsExactly("x int", "x_string string", "x_struct {y int}");
    assertThat(table.printedRows())
        .containsExactly("{x=1}", "{x_string=one}", "{x_struct={y=1}}", "{x=2}");
  }

  @Test
  void numbersOfAnotherTypeGetAColumnForThemAll() {
    add(record("R", "n:'long'", "d:" + decimal(4, 1)), "{'n':1,'d':'d'}");
    add(record("R", "n:'double'", "d:" + decimal(4, 2)), "{'n':1.5,'d':'d'}");
    add(record("R", "n:'long'", "d:" + decimal(4, 0)), "{'n':2,'d':'d'}");
    table.giveNames();

    assertThat(table.columns())
        .containsExactly("n_long long", "d_decimal decimal(4, 1)", "n double", "d decimal(6, 2)");
    assertThat(table.printedRows())
        .endsWith("{d_decimal=1.0, n=1.5, d=1.00}", "{n_long=2, d_decimal=100.0, n=2.0, d=100.00}");
  }

  @Test
  void aNumberColumnOfTheFirstReleaseKeepsItsNameAndType() {
    add(record("R", "d:" + decimal(4, 1)), "{'d':'d'}");
    table.load().updateProperties().remove(ColumnChanges.PROPERTY).commit();
    feed.refresh();
    add(record("R", "d:" + decimal(4, 2)), "{'d':'d'}");
    add(record("R", "d:" + decimal(4, 0)), "{'d':'d'}");

    assertThat(table.columns()).containsExactly("d decimal(5, 1)", "d_decimal decimal(4, 2)");
    assertThat(table.printedRows()).containsExactly("{d=10.0}", "{d_decimal=1.00}", "{d=100.0}");
  }

  @Test
  void aLogicalTypeKeepsAColumnForItsWrittenFormAndElseGetsItsOwn() {
    String day = "{'type':'int','connect.name':'io.debezium.time.Date'}";
    add(record("R", "old:'int'", "olds:{'type':'array','items':'int'}"), "{'old':1,'olds':[1]}");
    add(
        record(
            "R",
            "old:" + day,
            "olds:{'type':'array','items':" + day + "}",
            "days:{'type':'array','items':" + day + "}",
            "named:{'type':'map','values':" + day + "}"),
        "{'old':19782,'olds':[19782],'days':[19782,2147483647],'named':{'k':19782}}");

    assertThat(table.columns())
        .containsExactly("old int", "olds [int]", "days [date]", "named map<string, date>");
    assertThat(table.printedRows().get(1))
        .startsWith("{kafka_error=days: ")
        .endsWith("old=19782, olds=[19782], days=[2024-02-29, null], named={k=2024-02-29}}");
  }

  @Test
  void typesThatDoubleAtEachLevelStayWithinTheLimits() {
    String schema = record("T0", "n:'int'");
    for (int i = 1; i <= 40; i++) {
      schema = record("T" + i, "a:['null'," + schema + "]", "b:['null','T" + (i - 1) + "']");
    }

    TypedRow row = feed.add(framed(registry.register("AVRO", schema), new byte[] {0, 0}));

    assertThat(row.failed()).isFalse();
    assertThat(row.schema().idToName().size()).isBetween(1900, 2000);
    assertThat(table.rows()).hasSize(1);
  }

  private TypedRow add(String schema, String value) {
    return feed.add(framed(registry.register("AVRO", schema), avro(schema, value)));
  }
}
