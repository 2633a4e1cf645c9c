package dev.thaw.integration.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.integration.orders.OrderFormat;
import dev.thaw.integration.support.Programs;
import dev.thaw.integration.support.Prompt;
import dev.thaw.integration.support.SmallBank;
import dev.thaw.integration.support.SqlFixture;
import dev.thaw.integration.support.Trino;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.InstalledTools;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SparkRows;
import dev.thaw.testkit.TestTopic;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real Trino and real Polars read all three namespaces, by the recipes of the manual. */
@Tag("external")
class TrinoAndPolarsTest extends SqlFixture {
  private interface Reader {
    List<String> select(String table, String columns) throws Exception;
  }

  private TestTopic events;

  @BeforeEach
  void fill() {
    SmallBank.open(kafka, thaw);
    events = kafka.newTopic("events", 1).append(8);
    var rows = SparkRows.of(events.name(), events.read());
    LakeTable table =
        LakeTable.create(
            thaw.newCatalog(),
            "lake.events",
            SparkRows.SCHEMA,
            spec -> spec.day("timestamp"),
            Map.of());
    table.append(rows.subList(0, 3));
    table.append(rows.subList(2, 4));
    table.table().newAppend().appendFile(table.append(rows.subList(4, 6)).get(0)).commit();
    thaw.topic(events.deleteBefore(5), "sql: {name: events}, table: lake.events")
        .with(SmallBank.TABLES);
    start();
  }

  @Test
  void trinoListsReadsAndJoins(@TempDir Path folder) throws Exception {
    try (Trino trino = new Trino(folder, thaw.catalogUri())) {
      trino.awaitStart("coldset.branches");

      assertThat(trino.sql("SHOW SCHEMAS")).contains("coldset", "hotset", "merged");
      assertThat(trino.sql("SHOW TABLES FROM hotset"))
          .containsExactly("accounts", "customers", "events", "transactions");
      assertThat(
              trino.sql(
                  """
                  SELECT city, segment, count(*), sum(amount_cents)
                  FROM merged.transactions
                  JOIN merged.accounts USING (account_id)
                  JOIN merged.customers USING (customer_id)
                  JOIN merged.branches USING (branch_id)
                  GROUP BY city, segment
                  """))
          .containsExactlyInAnyOrderElementsOf(SmallBank.spending());
      assertThat(trino.sql("SELECT count(*) FROM merged.events")).containsExactly("8");
      assertReadsEachNamespace(
          (table, column) -> trino.sql("SELECT \"%s\" FROM %s".formatted(column, table)));
      // This shares the server, which is slow to start.
      assertReadsTheSameValuesAsFromTheOracle(trino);
    }
  }

  @Test
  void polarsReads() throws Exception {
    try (ChildProcess python =
        new ChildProcess(
            List.of(
                InstalledTools.at("THAW_TEST_POLARS").toString(),
                Programs.script("query_catalog.py")))) {
      Prompt prompt = new Prompt(python);
      prompt.send("connect uri=" + thaw.catalogUri());

      assertReadsEachNamespace((table, column) -> prompt.send("polars " + table + " " + column));
    }
  }

  private void assertReadsTheSameValuesAsFromTheOracle(Trino trino) throws Exception {
    for (OrderFormat format : OrderFormat.values()) {
      thaw.close();
      OracleTables tables = new OracleTables(kafka, thaw.reconfigure(), format);
      thaw.start();
      tables.assertSameValues(
          (table, columns, filter) ->
              trino.sql(
                  "SELECT \"%s\" FROM %s WHERE %s"
                      .formatted(String.join("\", \"", columns), table, filter)));
    }
  }

  private void assertReadsEachNamespace(Reader reader) throws Exception {
    String id = "transaction_id";
    assertHas(reader, "coldset.transactions", id, 0, SmallBank.ARCHIVED);
    assertHas(reader, "hotset.transactions", id, SmallBank.TRIMMED, SmallBank.TRANSACTIONS);
    assertHas(reader, "merged.transactions", id, 0, SmallBank.TRANSACTIONS);
    assertThat(reader.select("hotset.customers", "customer_id")).isEmpty();

    assertThat(reader.select("coldset.events", "offset")).hasSize(9);
    assertHas(reader, "merged.events", "offset", 0, 8);
    events.append(1);
    assertHas(reader, "merged.events", "offset", 0, 9);
  }

  private static void assertHas(Reader reader, String table, String column, int from, int to)
      throws Exception {
    assertThat(reader.select(table, column))
        .as(table)
        .map(Long::valueOf)
        .containsExactlyInAnyOrderElementsOf(range(from, to));
  }
}
