package dev.thaw.integration.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.integration.support.Engine;
import dev.thaw.integration.support.SqlFixture;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

/** What a user sees of typed columns: in the views, from {@code retype} and from {@code doctor}. */
class SqlColumnsTest extends SqlFixture {
  private final TestTopic topic = kafka.newTopic("orders", 1);

  @Test
  void aFractionThatIsOnlyInKafkaGivesTheViewsOneWholeColumn() {
    send(topic, "{'price':10,'id':1}", "{'price':11,'id':9007199254740993}");
    thaw.topic(topic, "value: json, archive: {}").archive();
    start();
    send(topic, "{'price':12}");
    assertThat(Engine.select(engine.load("merged", topic), "price"))
        .containsExactly("10", "11", "12");
    send(topic, "{'price':10.5,'id':0.5}");

    for (String view : List.of("merged", "hotset", "merged")) {
      Table table = engine.load(view, topic);
      assertThat(Engine.select(table, "price", "id"))
          .as(view)
          .containsExactly(
              "10.0 1.000000000000000000",
              "10.5 0.500000000000000000",
              "11.0 9007199254740993.000000000000000000",
              "12.0 null");
      assertThat(table.schema().columns())
          .extracting(Types.NestedField::name)
          .filteredOn(name -> !name.startsWith("kafka_"))
          .containsExactlyInAnyOrder("price", "id");
    }
    assertThat(writesOf(() -> engine.load("merged", topic))).isEmpty();
    assertThat(Engine.select(engine.load("coldset", topic), "price")).containsExactly("10", "11");
    thaw.archive();
    assertThat(Engine.select(engine.load("merged", topic), "price"))
        .containsExactly("10.0", "10.5", "11.0", "12.0");
  }

  @Test
  void aRangeOfTimesFindsItsRows() {
    send(topic, "{'seen':'2026-12-30T10:30:00Z'}", "{'seen':'2026-12-30T10:30:00+02:00'}");

    Table table = thaw.topic(topic, "value: json, archive: {}").archive().table(topic);

    assertThat(
            Engine.all(
                IcebergGenerics.read(table)
                    .where(
                        Expressions.and(
                            Expressions.greaterThanOrEqual("seen", "2026-12-30T10:00:00+00:00"),
                            Expressions.lessThanOrEqual("seen", "2026-12-30T12:00:00+00:00")))
                    .build()))
        .extracting(row -> row.getField("seen"))
        .containsExactly(OffsetDateTime.parse("2026-12-30T10:30:00Z"));
  }

  @Test
  void everyEntryOfADictionaryCanBeQueriedAndLaterFieldsGetColumns() throws IOException {
    send(
        topic,
        IntStream.range(0, 400)
            .mapToObj(n -> "{'id':%1$d,'stock':{'sku%1$d':%1$d}}".formatted(n))
            .toArray(String[]::new));
    send(topic, "{'coupon':'SPRING'}");

    thaw.topic(topic, "value: json, archive: {}").archive();

    List<Record> rows = thaw.rows(topic);
    assertThat(rows.subList(0, 400))
        .allMatch(
            row ->
                row.getField("stock")
                    .equals(Map.of("sku" + row.getField("id"), row.getField("id"))));
    assertThat(rows.get(400).getField("coupon")).isEqualTo("SPRING");
    assertThat(thaw.table(topic).snapshots()).as("the archiver looked ahead").hasSize(1);
  }

  @Test
  void retypeEmptiesColumnsOnlyWhereTheConfigSaysSoAndSaysWhichFirst() {
    send(
        topic,
        "{'amount':1,'city':'Oslo','ship':{'cost':2}}",
        "{'amount':2,'ship':{'cost':3},'items':[{'n':'a'},{'n':'b'}]}");
    thaw.topic(topic, "value: json, archive: {}").archive();
    String columns = "columns: {amount: 'decimal(12,2)', ship.cost: double}, archive: {}";

    thaw.reconfigure()
        .topic(topic, "value: json, columns: {city: long, items.n: date}, archive: {}");
    assertThat(assertSucceeds("retype --dry-run " + topic.name()))
        .contains("columns\n  city, in 1 rows\n  items.n, in 1 rows\nThe");

    thaw.reconfigure().topic(topic, "value: json, " + columns);
    assertThat(assertSucceeds("retype " + topic.name())).doesNotContain("empty");
    assertThat(Engine.select(thaw.table(topic), "amount", "amount_long", "city", "ship.cost"))
        .containsExactly("1.00 1 Oslo 2.0", "2.00 2 null 3.0");

    thaw.reconfigure().topic(topic, "value: {format: json, other-fields: false}, " + columns);
    assertThat(assertSucceeds("retype --dry-run " + topic.name()))
        .contains("would empty these columns\n  city, in 1 rows\n  items, in 1 rows\nThe")
        .doesNotContain("retyped");
    assertThat(Engine.select(thaw.table(topic), "city")).contains("Oslo");
    assertThat(assertSucceeds("retype " + topic.name()))
        .containsSubsequence("city, in 1 rows", "retyped 2 rows");
    assertThat(Engine.select(thaw.table(topic), "amount", "city", "ship.cost"))
        .containsExactly("1.00 null 2.0", "2.00 null 3.0");
  }

  @Test
  void doctorShowsTheColumnsAndEachPathThatMatchesNothing() {
    send(
        topic,
        "{'amount':1.5,'user':{'id':1,'nick':null},'seen':'2026-12-30T10:30:00Z'}",
        "not JSON");
    thaw.topic(
        topic,
        "value: {format: json, other-fields: true}, columns: {total: value.amuont, id: long, nick:"
            + " value.user.nick, user.di: long, seen: string}, "
            + TestThaw.TRIM);
    String[] findings = {
      "amount double",
      "user struct<id long>",
      "1 of them would get the kafka_error \"value: not valid JSON\"",
      "columns.total matches nothing: none of them has value.amuont. The nearest field is"
          + " value.amount",
      "none of them has value.id. The nearest field is value.user.id",
      "none of them has value.user.di. The nearest field is value.user.id"
    };

    assertThat(assertSucceeds("doctor"))
        .contains(findings)
        .doesNotContain("columns.nick", "All is well", "holds times");
    thaw.archive();
    assertThat(topic.read()).isEmpty();
    assertThat(assertSucceeds("doctor")).contains(findings);
    thaw.reconfigure()
        .topic(topic, "value: json, archive: {bloom-filters: [user.id, usr.id, amount]}");
    assertThat(assertSucceeds("doctor"))
        .doesNotContain("bloom-filters names user.id")
        .contains(
            "bloom-filters names usr.id, which is no column. The nearest column is user.id",
            "bloom-filters names amount, but a column of type double can have no filter",
            "column seen holds times as string. To compare them as times, declare it as"
                + " timestamptz");
  }
}
