package dev.thaw.codec;

import static dev.thaw.codec.Bytes.avro;
import static dev.thaw.codec.Bytes.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.codec.columns.convert.DeclaredType;
import dev.thaw.codec.columns.convert.TimeFormat;
import dev.thaw.codec.columns.mapping.FieldPath;
import dev.thaw.codec.columns.mapping.MappedColumn;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.PayloadSettings;
import java.time.ZoneId;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.iceberg.types.Types;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MappingTest {
  private static final PayloadSettings BYTES = PayloadSettings.of(PayloadFormat.BYTES);
  private static final PayloadSettings JSON = PayloadSettings.of(PayloadFormat.JSON);
  private static final PayloadSettings ALL_JSON =
      new PayloadSettings(PayloadFormat.JSON, Optional.empty(), Optional.of(true));

  private final TestTable table = new TestTable();

  @Test
  void columnsAreChosenRenamedAndTypedFromKeyValueAndHeaders() {
    feed(
            JSON,
            JSON,
            column("customer", "key.id", "int"),
            column("total", "value['total.net']", "decimal(12,2)"),
            column("sku", "value.items[1].sku", null),
            column("missing", "value.items[9].sku", "string"),
            column("items", "value.items", "string"),
            column("trace", "headers.trace.id", null),
            column("raw", "headers.raw", "binary"))
        .add(
            json("{'id':'42'}"),
            json("{'total.net':0.1,'items':[{},{'sku':5}],'other':1}"),
            new RecordHeader("trace.id", json("first")),
            new RecordHeader("trace.id", json("last")),
            new RecordHeader("raw", new byte[] {-1}));

    assertThat(table.columns())
        .containsExactly(
            "customer int",
            "total decimal(12, 2)",
            "missing string",
            "items string",
            "trace string",
            "raw binary",
            "sku long");
    assertThat(table.printedRows())
        .containsExactly(
            "{customer=42, total=0.10, items=[{},{\"sku\":5}], trace=last, raw=0xff, sku=5}");
  }

  @Test
  void aKeyAndAValueKeepTheirOwnColumnsUnlessTheyAreMapped() {
    feed(JSON, JSON, column("h", "headers.h", null)).add(json("{'id':1}"), json("{'a':2}"));

    assertThat(table.printedRows()).containsExactly("{kafka_key_decoded={id=1}, a=2}");
  }

  @Test
  void otherFieldsStayIfAsked() {
    feed(BYTES, ALL_JSON, column("amount", "value.total", "double"))
        .json("{'total':1,'amount':'hidden','other':2}");

    assertThat(table.printedRows()).containsExactly("{amount=1.0, other=2}");
  }

  @Test
  void aColumnWithNoTypeHasItsSchemasBeforeAnyRecord() {
    PayloadSettings avro =
        new PayloadSettings(
            PayloadFormat.AVRO, Optional.of(Samples.AVRO.replace('\'', '"')), Optional.empty());
    TestTable.Feed feed =
        feed(
            BYTES,
            avro,
            column("cost", "value.price", null),
            column("x", "value.tags.x", null),
            column("clock", "value.clock", "time"));

    assertThat(table.columns()).containsExactly("clock time", "cost decimal(9, 2)", "x long");
    feed.add(avro(Samples.AVRO, Samples.AVRO_VALUE));
    assertThat(table.printedRows()).containsExactly("{clock=01:02:03.004, cost=12.34, x=1}");
  }

  @Test
  void aNewTypeTakesTheNameAndArchiversWithEitherConfigAgree() {
    TestTable.Feed old = feed(BYTES, JSON, column("n", "value.n", "long")).json("{'n':1}");
    TestTable.Feed next =
        feed(BYTES, JSON, column("n", "value.n", "decimal(30,2)")).json("{'n':2.5}");
    int commits = table.commits();
    old.refresh();
    next.refresh();
    old.json("{'n':3}");

    assertThat(table.commits()).isEqualTo(commits);
    assertThat(table.columns()).containsExactly("n_long long", "n_pending decimal(30, 2)");
    table.giveNames();
    assertThat(table.printedRows()).containsExactly("{n_long=1}", "{n=2.50}", "{n_long=3, n=3.00}");
  }

  @Test
  void declaringATypeSettlesAFieldThatWasInferredAsTwo() {
    table.feed(PayloadFormat.JSON).json("{'n':0.5}", "{'n':'1.5'}");
    feed(BYTES, ALL_JSON, column("n", "value.n", "double")).json("{'n':'2'}");
    table.giveNames();

    assertThat(table.printedRows())
        .containsExactly("{n_double=0.5}", "{n_string=1.5}", "{n_string=2, n=2.0}");
  }

  @Test
  void columnsThatWereFilledStayFilledUnlessTheConfigSaysNo() {
    table.feed(PayloadFormat.JSON).json("{'amount':1,'total':1,'city':'Oslo'}");
    MappedColumn[] declared = {
      column("amount", "value.amount", "long"), column("sum", "value.total", null)
    };
    feed(BYTES, JSON, declared).json("{'amount':2,'total':2,'city':'Rome','late':true}");
    feed(
            BYTES,
            new PayloadSettings(PayloadFormat.JSON, Optional.empty(), Optional.of(false)),
            declared)
        .json("{'amount':3,'total':3,'city':'Bern'}");
    feed(BYTES, JSON, declared).json("{'amount':4,'city':'Riga','later':true}");

    assertThat(table.printedRows())
        .containsExactly(
            "{amount=1, total=1, city=Oslo}",
            "{amount=2, total=2, city=Rome, sum=2, late=true}",
            "{amount=3, sum=3}",
            "{amount=4, city=Riga}");
  }

  @Test
  void aNestedFieldIsTypedInPlace() {
    table.feed(PayloadFormat.JSON).json("{'ship':{'cost':1,'to':'Oslo'}}");
    TestTable.Feed feed =
        feed(
            BYTES,
            JSON,
            column("ship.cost", "value.ship.cost", "double"),
            column("items.price", "value.items.price", "decimal(9,2)"));
    table.giveNames();
    assertThat(table.columns()).containsExactly("ship {cost_long long, to string, cost double}");
    feed.refresh();
    feed.json(
        "{'ship':{'cost':'2.5','to':'Rome'},'items':[{'PRICE':1},{'PRICE':'x','n':2}],'id':7}");

    assertThat(table.printedRows().get(1))
        .isEqualTo(
            "{kafka_error=items.PRICE: cannot be read as decimal(9, 2), ship={to=Rome, cost=2.5},"
                + " items=[{PRICE=1.00}, {n=2}], id=7}");
  }

  @Test
  void aNestedFieldIsTypedInPlaceInAFieldsSecondColumn() {
    table.feed(PayloadFormat.JSON).json("{'ship':true}", "{'ship':{'cost':1}}");
    feed(BYTES, JSON, column("ship.cost", "value.ship.cost", "double"));
    table.giveNames();

    assertThat(table.columns())
        .containsExactly("ship boolean", "ship_struct {cost_long long, cost double}");
  }

  @Test
  void aListIsTypedInPlaceElementByElement() {
    table.feed(PayloadFormat.JSON).json("{'after':{'days':[1]}}");
    TestTable.Feed feed =
        feed(
            BYTES,
            JSON,
            column("after.days", "value.after.days", "date"),
            column("costs[]", "value.costs", "decimal(4,1)"));
    table.giveNames();
    feed.refresh();
    feed.json("{'after':{'days':[19782,null]},'costs':[1,'2.5']}");

    assertThat(table.printedRows().get(1))
        .isEqualTo("{after={days_list=[19782, null], days=[2024-02-29, null]}, costs=[1.0, 2.5]}");
  }

  @Test
  void aNestedFieldOfASchemaIsTypedInPlace() {
    String schema = Bytes.record("R", "ship:" + Bytes.record("S", "cost:'string'", "to:'string'"));
    feed(
            BYTES,
            new PayloadSettings(
                PayloadFormat.AVRO, Optional.of(schema.replace('\'', '"')), Optional.empty()),
            column("ship.cost", "value.ship.cost", "double"))
        .add(avro(schema, "{'ship':{'cost':'2.5','to':'Rome'}}"));

    assertThat(table.columns()).containsExactly("ship {cost double, to string}");
    assertThat(table.printedRows()).containsExactly("{ship={cost=2.5, to=Rome}}");
  }

  @Test
  void aNameMatchesInAnyCaseWhereNoFieldMatchesExactly() {
    table.feed(PayloadFormat.JSON).json("{'user.id':1}");
    feed(
            BYTES,
            JSON,
            column("order_no", "value.order_no", "string"),
            column("user_id", "value.user_id", "long"))
        .json("{'ORDER_NO':'A7','user.id':2}", "{'order_no':null,'ORDER_NO':'B8'}");
    table.feed(PayloadFormat.JSON).json("{'user.id':3}");

    assertThat(table.printedRows())
        .containsExactly("{user_id=1}", "{user_id=2, order_no=A7}", "{}", "{user_id=3}");
  }

  @Test
  void aPathGoesIntoJsonThatAStringHolds() {
    feed(
            BYTES,
            JSON,
            column("city", "value.after.city", "string"),
            column("n", "value.after.list[0]", null))
        .json(
            "{'after':'{\\'city\\':\\'Oslo\\',\\'list\\':[1]}'}",
            "{'after':'plain'}",
            "{'after':'{cut'}");

    assertThat(table.printedRows())
        .startsWith("{city=Oslo, n=1}", "{}")
        .last()
        .asString()
        .contains("city: its path goes into a string: not valid JSON");
  }

  @Test
  void anOlderColumnNeverTakesADeclaredColumnsValues() {
    feed(BYTES, JSON, column("t", "value.t", "string"));
    feed(BYTES, JSON, column("t", "value.t", "time")).json("{'t':'10:15'}");
    table.giveNames();

    assertThat(table.printedRows()).containsExactly("{t_string=10:15, t=10:15}");
  }

  @Test
  void aColumnThatPartitionsTheTableKeepsItsName() {
    feed(BYTES, JSON, column("n", "value.n", "int"));
    table.load().updateSpec().addField("n").commit();
    feed(BYTES, JSON, column("n", "value.n", "long"));
    feed(BYTES, JSON, column("n", "value.n", "string"));

    assertThat(table.columns()).containsExactly("n long", "n_string string");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          long | 10.0 | 10
          long | ' 12 ' | 12
          long | 10.5 |
          long | 1e999999999 |
          int | 2147483648 |
          float | 1e39 |
          float | '0.5' | 0.5
          double | 1e999 |
          double | true |
          boolean | 'TRUE' | true
          boolean | 2 |
          decimal(4,2) | 1.005 | 1.01
          decimal(4,2) | 99.995 |
          decimal(4,2) | 1e-999999999 |
          decimal(38,18) | 12345678901234567890.123456789012345678 | 12345678901234567890.123456789012345678
          string | 1.10 | 1.10
          uuid | 'x' |
          timestamptz | 1709210096 | 2024-02-29T12:34:56Z
          timestamptz | 1709210096.5 | 2024-02-29T12:34:56.500Z
          timestamptz | '1709210096123' | 2024-02-29T12:34:56.123Z
          timestamptz | 1709210096123456 | 2024-02-29T12:34:56.123456Z
          timestamptz | 1709210096123456789 | 2024-02-29T12:34:56.123456Z
          timestamptz | 20240229 |
          timestamptz | '2024-02-29t12:34:56z' | 2024-02-29T12:34:56Z
          timestamptz | '2024-02-29 12:34:56.123456789' | 2024-02-29T12:34:56.123456Z
          timestamptz | '2024-02-29 13:34:56+01' | 2024-02-29T12:34:56Z
          timestamptz | '2024-02-29 18:04:56 +0530' | 2024-02-29T12:34:56Z
          timestamptz | '2024-02-29 12:34:56 UTC' | 2024-02-29T12:34:56Z
          timestamptz | '2024-02-29T13:34+01:00[Europe/Paris]' | 2024-02-29T12:34Z
          timestamptz | '2024-02-29' | 2024-02-29T00:00Z
          timestamptz | 'Thu, 29 Feb 2024 12:34:56 GMT' | 2024-02-29T12:34:56Z
          timestamptz | '2023-02-29T00:00:00Z' |
          timestamptz | '0000-01-01T00:00:00Z' |
          timestamp | '2024-02-29T12:34:56' | 2024-02-29T12:34:56
          date | '2024-02-29T23:00:00-02:00' | 2024-03-01
          time | '01:02:03.5' | 01:02:03.500
          """)
  void valuesAreCastOrReported(String type, String value, String expected) {
    assertCast(column("c", "value.c", type), value, expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          timestamptz | epoch-s | UTC | '-1.5' | 1969-12-31T23:59:58.500Z
          timestamptz | epoch-ms | Asia/Tokyo | 1 | 1970-01-01T00:00:00.001Z
          timestamptz | epoch-us | UTC | 1 | 1970-01-01T00:00:00.000001Z
          timestamptz | epoch-ns | UTC | 1999 | 1970-01-01T00:00:00.000001Z
          timestamptz | epoch-s | UTC | 1709210096123 |
          timestamptz | epoch-s | UTC | 1e900 |
          timestamp | epoch-s | Asia/Tokyo | 0 | 1970-01-01T09:00
          date | epoch-days | America/Lima | 19782 | 2024-02-29
          date | yyyyMMdd | UTC | 20240229 | 2024-02-29
          date | yyyyMMdd | UTC | 20230229 |
          timestamptz | dd/MM/yyyy HH:mm | Europe/Berlin | '01/07/2024 12:00' | 2024-07-01T10:00Z
          timestamptz | dd/MMM/yyyy:HH:mm:ss Z | Europe/Berlin | '01/Jul/2024:12:00:00 -0700' | 2024-07-01T19:00Z
          timestamptz | | Europe/Berlin | '2024-01-01 12:00:00' | 2024-01-01T11:00Z
          """)
  void timesFollowTheirFormatAndZone(
      String type, String format, ZoneId zone, String value, String expected) {
    MappedColumn plain = column("c", "value.c", type);
    TimeFormat times =
        format == null ? TimeFormat.AUTO : TimeFormat.of(format, plain.type().orElseThrow().type());

    assertCast(
        new MappedColumn(
            "c",
            plain.from(),
            plain.type().map(found -> new DeclaredType(found.type(), times.in(zone)))),
        value,
        expected);
  }

  private void assertCast(MappedColumn column, String value, String expected) {
    TypedRow row = feed(BYTES, JSON, column).add(json("{'c':" + value + "}"));

    assertThat(Objects.toString(row.values().getField("c"), null)).isEqualTo(expected);
    assertThat(row.failed()).isEqualTo(expected == null);
  }

  private TestTable.Feed feed(PayloadSettings key, PayloadSettings value, MappedColumn... columns) {
    return table.feed(new ColumnSettings(key, value, List.of(columns)));
  }

  static MappedColumn column(String name, String path, String type) {
    return new MappedColumn(
        name,
        FieldPath.parse(path).orElseThrow(),
        Optional.ofNullable(type)
            .map(word -> new DeclaredType(Types.fromPrimitiveString(word), TimeFormat.AUTO)));
  }
}
