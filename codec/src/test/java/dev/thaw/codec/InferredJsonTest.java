package dev.thaw.codec;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.codec.format.PayloadFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InferredJsonTest {
  private final TestTable table = new TestTable();
  private final TestTable.Feed feed = table.feed(PayloadFormat.JSON);

  @Test
  void columnsAppearAsValuesShowTheirTypes() {
    feed.json(
        "{'id':1,'later':null,'none':{},'list':[]}",
        "\uFEFF{'id':2,'later':true,'user':{'name':'é','scores':[1,2.5]},'list':[{'a':1},null,{'b':'x'}]}",
        "{'id':3,'id':4,'user':{'age':7},'big':18446744073709551615,'mixed':[1,'a',{'k':[]}],'nan':NaN}");

    assertThat(table.columns())
        .containsExactly(
            "id long",
            "later boolean",
            "user {name string, scores [double], age long}",
            "list [{a long, b string}]",
            "big decimal(38, 0)",
            "mixed [string]",
            "nan double");
    assertThat(table.printedRows())
        .containsExactly(
            "{id=1}",
            "{id=2, later=true, user={name=é, scores=[1.0, 2.5]}, list=[{a=1}, null, {b=x}]}",
            "{id=4, user={age=7}, big=18446744073709551615, mixed=[1, a, {\"k\":[]}], nan=NaN}");
  }

  @Test
  void aValueOfAnotherTypeIsKeptWithoutChange() {
    feed.json(
        "{'n':0.5,'s':'a','t':'2026-12-30'}",
        "{'n':true,'s':{'x':1.0},'t':'soon'}",
        "{'n':'many','s':7,'t':'2026-02-30'}",
        "{'n':2,'s':'2026-12-30'}",
        "{'n':1e999}",
        "{'n':1e-999}");

    assertThat(table.printedRows())
        .containsExactly(
            "{n=0.5, s=a, t=2026-12-30}",
            "{s={\"x\":1.0}, n_boolean=true, t_string=soon}",
            "{s=7, t_string=2026-02-30, n_string=many}",
            "{n=2.0, s=2026-12-30}",
            "{kafka_error=n: a number beyond the range of any column}",
            "{kafka_error=n: a number beyond the range of any column}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
"""
10 | 10.5 | double
10 | 1e3 | double
10 | NaN | double
0.5 | 10000000000000000 | double
0.00012345678901234567 | 9007199254740993 | decimal(38, 18)
'2026-12-30T10:31Z' | '2016-12-31T23:59:60Z' | timestamptz
['2026-12-30'] | ['red'] | [string]
10 | 9007199254740993 | long
10 | 18446744073709551615 | decimal(38, 0)
0.5 | 9007199254740993 | decimal(38, 18)
0.5 | 12345678901234567.89 | decimal(38, 18)
[1] | [2,2.5] | [double]
[[1]] | [[2.5],[]] | [[double]]
{'a':[{'b':1}]} | {'a':[{'b':1.5}]} | {a [{b double}]}
{'7':1} | {'8':1.5} | map<string, double>
{'7':{'n':1}} | {'8':{'n':1.5}} | map<string, {n double}>
'2026-12-30' | '2026-12-30T10:30:00' | timestamp
'2026-12-30' | '2026-12-30t10:30:00.5z' | timestamptz
'2026-12-30 10:30:00' | '2026-12-30 10:30:00+01' | timestamptz
['2026-12-30'] | ['2026-12-30T10:30:00-08:00'] | [timestamptz]
""")
  void aFieldEndsAsOneColumnInEitherOrder(String one, String other, String type) {
    for (List<String> order : List.of(List.of(one, other), List.of(other, one))) {
      String[] records = order.stream().map(value -> "{'f':" + value + "}").toArray(String[]::new);
      TestTable apart = new TestTable();
      TestTable.Feed feed = apart.feed(PayloadFormat.JSON);
      // The archiver fills old rows from their bytes, which can widen the column again.
      feed.json(records).json(records);
      apart.giveNames();
      TestTable together = new TestTable();
      together.feed(PayloadFormat.JSON).together(records);

      assertThat(apart.columns()).containsExactly("f " + type);
      assertThat(together.columns()).containsExactly("f " + type);
      assertThat(together.rows()).allMatch(row -> row.keySet().equals(Set.of("f")));
    }
  }

  @Test
  void oneOddValueChangesNoColumnOfNumbers() {
    feed.json("{'n':1,'list':[1],'map':{'7':1}}");
    int commits = table.commits();
    feed.json(
        "{'n':1%s}".formatted("0".repeat(40)), "{'list':[3,'n/a',[]]}", "{'map':{'8':2,'9':true}}");

    assertThat(table.commits()).isEqualTo(commits);
    assertThat(table.printedRows())
        .endsWith(
            "{kafka_error=n: no type holds this number together with the others}",
            "{kafka_error=list: an element is of another kind than the others, list=[3, null,"
                + " null]}",
            "{kafka_error=map: an element is of another kind than the others, map={8=2, 9=null}}");
  }

  @Test
  void oneHugeObjectLeavesAnOrdinaryStructAsItIs() {
    feed.together(
        "{'ship':{'cost':10,'line1':'a','line2':'b'}}",
        "{'ship':{" + keys(0, 301) + "}}",
        "{'ship':{'cost':11}}");
    feed.json("{'ship':{'cost':10.5,'zip':'A1'}}");
    table.giveNames();

    assertThat(table.columns())
        .containsExactly(
            "ship {line1 string, line2 string, cost double}", "ship_map map<string, string>");
    assertThat(table.printedRows())
        .noneMatch(row -> row.contains("kafka_error"))
        .last()
        .isEqualTo("{ship={cost=10.5}, ship_map={cost=10.5, zip=A1}}");
  }

  @Test
  void aFieldsNameGivesNoColumnWhileOneLacksItsNumbers() {
    feed.json("{'price':10,'note':'x'}", "{'price':'n/a'}", "{'price':10.5,'PRICE':true}");

    assertThat(table.columns())
        .containsExactly(
            "price_long long",
            "note string",
            "price_string string",
            "price_pending double",
            "PRICE_2 boolean");
    table.giveNames();
    assertThat(table.columns())
        .containsExactly("note string", "price_string string", "price double", "PRICE_2 boolean");
  }

  @Test
  void aColumnThatPartitionsTheTableIsKeptAndFilledButLosesItsName() {
    feed.json("{'n':1}");
    table.load().updateSpec().addField("n").commit();
    feed.refresh();
    feed.columns.decode(TestTable.withValue(Bytes.json("{'n':1.5}")));
    table.giveNames();
    feed.refresh();

    assertThat(table.columns()).containsExactly("n_long long", "n_double double");
    assertThat(feed.columns.decode(TestTable.withValue(Bytes.json("{'n':2}"))).values())
        .hasToString("Record(null, 2, 2.0)");
  }

  @Test
  void timesAreTimesUnlessTheFieldIsText() {
    feed.together(
        "{'at':'','note':'2026-12-30','id':'20261230'}",
        "{'at':'2026-12-30T11:30:00.1234567+01:00','note':'hello','id':'2026-12'}");

    assertThat(table.printedRows())
        .containsExactly(
            "{at_string=, note=2026-12-30, id=20261230}",
            "{at=2026-12-30T10:30:00.123456Z, note=hello, id=2026-12}");
  }

  @Test
  void keysThatAreDataMakeAMapAndKeysThatAreFieldsAStruct() {
    feed.together(
        IntStream.range(0, 120)
            .mapToObj(
                i ->
                    "{'stock':{'sku%1$d':%1$d},'words':{'%2$s':'x'},'days':{'2026-12-30':1},'wide':{%3$s}}"
                        .formatted(i, word(i), keys(0, 40)))
            .toArray(String[]::new));

    assertThat(table.columns())
        .hasSize(4)
        .startsWith(
            "stock map<string, long>", "words map<string, string>", "days map<string, long>")
        .last()
        .asString()
        .startsWith("wide {k0 long");
    assertThat(table.rows().get(119)).containsEntry("stock", Map.of("sku119", 119L));
  }

  @Test
  void aStructThatKeepsGainingKeysBecomesAMap() {
    IntStream.range(0, 40).forEach(i -> feed.json("{'stock':{'sku%1$d':%1$d}}".formatted(i)));
    table.giveNames();

    assertThat(table.columns()).containsExactly("stock map<string, long>");
  }

  @Test
  void oneFieldCannotUseUpTheTablesColumns() {
    feed.json(
        IntStream.range(0, 9)
            .mapToObj(i -> "'%s':{%s}".formatted(word(i), keys(0, 250)))
            .collect(joining(",", "{'wild':{", "}}")));
    int commits = table.commits();
    feed.json("{'wild':{'more':1}}");
    feed.json("{'%s':1}".formatted("x".repeat(256)));
    assertThat(table.commits()).isEqualTo(commits);
    feed.json("{'coupon':{'code':'SPRING'}}");

    assertThat(table.printedRows())
        .endsWith(
            "{kafka_error=wild: a field has no column, wild={}}",
            "{kafka_error=a field has no column}",
            "{coupon={code=SPRING}}");
  }

  @Test
  void aValueThatIsNoObjectHasOneColumnAndATombstoneIsNoError() {
    feed.json("[1]", "null");

    assertThat(feed.add(null).failed()).isFalse();
    assertThat(table.printedRows()).containsExactly("{kafka_value_decoded=[1]}", "{}", "{}");
  }

  @Test
  void awkwardNamesGetPlainOnesAndKeepTheirOwnValues() {
    String record =
        "{'kafka_offset':1,'value_kafka_offset':2,'KAFKA_error':3,'kafka.key':4,'id':5,'ID':6,'a.b':7,'a':{'b':8,'B':9},'a_b':10,'':11,'1st':12,'_file':13,'größe':14,'l':[{'element':{'x':15},'x':16}]}";
    feed.json(record);
    table.feed(PayloadFormat.JSON).json("{'ID':6,'a_b':10}");

    assertThat(table.printedRows())
        .containsExactly(
            "{value_kafka_offset=1, value_value_kafka_offset=2, value_KAFKA_error=3,"
                + " value_kafka_key=4, id=5, ID_2=6, a_b=7, a={b=8, B_2=9}, a_b_2=10, _=11,"
                + " _1st=12, _file_2=13, größe=14, l=[{element={x=15}, x=16}]}",
            "{ID_2=6, a_b_2=10}");
  }

  @Test
  void whatIsTooDeepIsJson() {
    feed.json("{'a':".repeat(10) + "1" + "}".repeat(10));

    assertThat(table.printedRows())
        .containsExactly("{a=".repeat(8) + "{\"a\":{\"a\":1}}" + "}".repeat(8));
  }

  @Test
  void aDictionaryTakesNoRoomFromOtherFields() {
    feed.json("{'id':1}", "{'id':2," + keys(0, 301) + "}", "{'byUser':{" + keys(0, 301) + "}}");

    assertThat(table.columns()).containsExactly("id long", "byUser map<string, long>");
    assertThat(table.printedRows().get(1)).isEqualTo("{kafka_error=a field has no column, id=2}");
  }

  @Test
  void inferenceStopsAtItsLimit() {
    feed.json("{" + keys(0, 298) + "}", "{" + keys(298, 400) + "}");
    int commits = table.commits();
    feed.json("{'k1':1,'secret':2}");

    assertThat(table.commits()).isEqualTo(commits);
    assertThat(table.columns()).hasSize(299).last().isEqualTo("k298 long");
    assertThat(table.printedRows().get(2)).isEqualTo("{kafka_error=a field has no column, k1=1}");
  }

  private static String keys(int from, int to) {
    return IntStream.range(from, to).mapToObj(i -> "'k" + i + "':1").collect(joining(","));
  }

  private static String word(int number) {
    return "w" + (char) ('a' + number / 26) + (char) ('a' + number % 26);
  }

  @Test
  void leavesAVariantColumnOfTheSameNameAlone() {
    TestTable upgraded = new TestTable();
    upgraded.load().updateProperties().set("format-version", "3").commit();
    upgraded.load().updateSchema().addColumn("extra", Types.VariantType.get()).commit();

    upgraded.feed(PayloadFormat.JSON).json("{'extra': 1}");

    assertThat(upgraded.load().schema().findType("extra_2")).isEqualTo(Types.LongType.get());
  }
}
