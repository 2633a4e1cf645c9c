package dev.thaw.demo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.thaw.testkit.ChildProcess;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The newcomer's path, through the launcher. It needs kcat, and the demo's ports free. */
@Tag("external")
class DemoTest {
  private static final String THAW = Path.of("..", "thaw").toAbsolutePath().toString();
  private static final JsonMapper JSON = new JsonMapper();

  @TempDir Path parent;

  @Test
  @Timeout(value = 8, unit = TimeUnit.MINUTES)
  void servesTheBankAsTopicsAndAsTablesAndDoesSoAgainAfterARestart() throws Exception {
    List<String> command = List.of(THAW, "demo", "--dir", dir());
    try (ChildProcess demo = new ChildProcess(command).awaitOutput("Thaw is ready")) {
      assertThat(demo.stderr()).contains("Archived 1,000,000 customers");
      assertThat(demo.stdout()).contains("Each is stored once");
      assertThat(run(THAW, "status", "--config", parent.resolve("my demo/thaw.yaml").toString()))
          .contains("1,000,000 rows are stored once, and 0 kept their bytes");
      assertThat(List.of(count(9092, "customers"), count(9192, "customers")))
          .containsExactly(0L, 1_000_000L);
      assertThat(List.of(count(9092, "accounts"), count(9192, "accounts"))).containsOnly(10_000L);
      assertThat(count(9192, "transactions")).isGreaterThan(500_000);

      assertThat(run("kcat", "-b", "127.0.0.1:9192", "-C", "-t", "branches", "-e", "-q").lines())
          .hasSize(50)
          .startsWith(
              "{\"branch_id\":0,\"name\":\"Berlin"
                  + " 1\",\"city\":\"Berlin\",\"opened_on\":\"1990-01-01\"}");
      assertThat(run(THAW, "doctor", "--config", parent.resolve("my demo/thaw.yaml").toString()))
          .endsWith("All is well.\n");

      sqlSeesEachTableWhereItIs();
      sqlJoinsTheFourTablesAsTheirTopicsDo();
      transactionsLeaveKafkaButNotMerged();
      theSuggestedQueriesRun(demo.stdout());
      theSuggestedSearchesRun(demo.stdout());
      aRenamedBranchIsOneChange(demo.stdout());
      sqlTellsAFailedQueryFromBadUsage();

      try (ChildProcess second = new ChildProcess(command)) {
        assertThat(second.exitCode()).isEqualTo(1);
        assertThat(second.stderr()).startsWith("thaw: port 9092 is taken");
      }
      demo.process().destroy();
      assertThat(demo.exitCode()).isZero();
      assertThat(demo.stderr()).doesNotContain("ERROR", "WARN").endsWith("Stopped.\n");
    }

    try (ChildProcess demo = new ChildProcess(command).awaitOutput("Thaw is ready")) {
      assertThat(demo.stderr()).doesNotContain("Produced");
      assertThat(run(THAW, "demo", "read", "customers"))
          .contains("Read 1,000,000 records from Thaw");
      latestHasWhatIsLeftOfEachBalance();
    }
  }

  /** The two topics are read at different moments, so each counts only up to the other. */
  private void latestHasWhatIsLeftOfEachBalance() throws Exception {
    assertThat(
            sql(
                """
                WITH paid AS (FROM merged.transactions WHERE kafka_offset >= 500000)
                SELECT count(*), count(spent) > 100,
                       count(*) FILTER (balance_cents + coalesce(spent, 0) <> 1000000
                         AND kafka_changed_at < (SELECT max(made_at) FROM paid))
                FROM (SELECT *, (SELECT sum(amount_cents) FROM paid WHERE account_id = b.account_id
                                 AND made_at <= b.kafka_changed_at) AS spent
                      FROM latest.balances b)
                """))
        .hasToString("[[10000,true,0]]");
  }

  private void sqlSeesEachTableWhereItIs() throws Exception {
    assertThat(
            sql(
                """
                SELECT (SELECT count(*) FROM hotset.customers), (SELECT count(*) FROM customers),
                  (SELECT count(*) FROM hotset.accounts), (SELECT count(*) FROM branches),
                  (SELECT max(joined_at) FROM coldset.customers)
                """))
        .hasToString("[[0,1000000,10000,50,\"2023-12-14T05:19:30Z\"]]");
    assertThat(sql("SHOW TABLES IN coldset").valueStream().map(row -> row.path(1).asText()))
        .containsExactly("balances", "branches", "customers", "transactions");
  }

  private void sqlJoinsTheFourTablesAsTheirTopicsDo() throws Exception {
    JsonNode newest = record("transactions", -1);
    JsonNode account = record("accounts", newest.path("account_id").asLong());
    JsonNode customer = record("customers", account.path("customer_id").asLong());
    JsonNode branch = record("branches", account.path("branch_id").asLong());

    JsonNode rows =
        sql(
            """
            SELECT t.amount_cents, a.type, c.email, b.name FROM merged.transactions t
            JOIN merged.accounts a ON a.account_id = t.account_id
            JOIN merged.customers c ON c.customer_id = a.customer_id
            JOIN merged.branches b ON b.branch_id = a.branch_id
            WHERE t.transaction_id = %s
            """
                .formatted(newest.path("transaction_id")));

    assertThat(rows).hasSize(1);
    assertThat(rows.path(0))
        .containsExactly(
            newest.path("amount_cents"),
            account.path("type"),
            customer.path("email"),
            branch.path("name"));
  }

  private void transactionsLeaveKafkaButNotMerged() throws Exception {
    await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () ->
                !run("kcat", "-b", "127.0.0.1:9092", "-Q", "-t", "transactions:0:-2")
                    .endsWith(" offset 0\n"));
    assertThat(
            sql(
                """
                SELECT min(kafka_offset) > 0, count(*) BETWEEN 500000 AND 501000
                FROM hotset.transactions
                """))
        .hasToString("[[true,true]]");
    assertThat(
            sql(
                """
                SELECT min(kafka_offset), count(*) - max(kafka_offset),
                  count(*) - count(DISTINCT kafka_offset), count(*) - count(made_at)
                FROM transactions
                """))
        .hasToString("[[0,1,0,0]]");
  }

  private static void theSuggestedQueriesRun(String welcome) throws Exception {
    assertThat(welcome).contains("http://127.0.0.1:9190/iceberg");
    List<String> counts = new ArrayList<>();
    Matcher command = Pattern.compile("\\./thaw (demo sql [^\"]*\"[^\"]*\")").matcher(welcome);
    while (command.find()) {
      String table = run("bash", "-c", "\"$0\" " + command.group(1), THAW);
      counts.add(table.substring(table.lastIndexOf('(')).strip());
    }
    assertThat(counts).containsExactly("(14 rows)", "(2 rows)", "(3 rows)", "(4 rows)");
  }

  private static void theSuggestedSearchesRun(String welcome) throws Exception {
    Matcher lookUp = Pattern.compile("\\./thaw (read .*)").matcher(welcome);
    assertThat(lookUp.find()).isTrue();
    assertThat(run("bash", "-c", "\"$0\" " + lookUp.group(1), THAW).lines())
        .singleElement()
        .asString()
        .startsWith("{\"customer_id\":424242,");
    assertThat(welcome).contains("./thaw demo read big-trips");
    assertThat(run("kcat", "-b", "127.0.0.1:9192", "-C", "-t", "big-trips", "-e", "-q").lines())
        .hasSizeBetween(1200, 1700)
        .allMatch(
            line ->
                line.matches(
                    "\\{\"transaction_id\":\\d+,\"amount_cents\":49\\d{3},\"made_at\":\"[^\"]+\"}"));
  }

  private static void aRenamedBranchIsOneChange(String welcome) throws Exception {
    Matcher rename = Pattern.compile("\\./thaw (demo rename .*)").matcher(welcome);
    assertThat(rename.find()).isTrue();
    assertThat(run("bash", "-c", "\"$0\" " + rename.group(1), THAW)).contains("Denver 1");
    assertThat(welcome).contains("./thaw demo read branch-changes");
    assertThat(run(THAW, "demo", "read", "branch-changes"))
        .contains("offset 50  {\"branch_id\":7,\"name\":\"Harbour\",", "Read 51 records");
  }

  private void sqlTellsAFailedQueryFromBadUsage() throws Exception {
    try (ChildProcess typo =
            new ChildProcess(
                List.of(THAW, "sql", "--config", dir() + "/thaw.yaml", "FROM custmers"));
        ChildProcess noDemo =
            new ChildProcess(List.of(THAW, "demo", "sql", "--dir", dir() + "2", "SELECT 1"))) {
      assertThat(List.of(typo.exitCode(), noDemo.exitCode())).containsExactly(1, 2);
      assertThat(typo.stdout()).isEmpty();
      assertThat(typo.stderr())
          .startsWith("thaw: there is no table merged.custmers. merged has: customers, ")
          .hasLineCount(1);
    }
  }

  private String dir() {
    return parent.resolve("my demo").toString();
  }

  private JsonNode sql(String query) throws Exception {
    try (ChildProcess sql =
        new ChildProcess(List.of(THAW, "demo", "sql", query, "--dir", dir(), "--json"))) {
      assertThat(sql.exitCode()).as(sql.stderr()).isZero();
      assertThat(sql.stderr()).as("a query changes no table").doesNotContain("Added");
      return JSON.readTree(sql.stdout()).path("rows");
    }
  }

  /** Through the proxy. The bank's ids are their offsets, and -1 is the last record. */
  private static JsonNode record(String topic, long offset) throws Exception {
    return JSON.readTree(
        run("kcat", "-b", "127.0.0.1:9192", "-C", "-t", topic, "-o", "" + offset, "-c", "1", "-q"));
  }

  private static long count(int port, String topic) throws Exception {
    return run(
            "kcat",
            "-b",
            "127.0.0.1:" + port,
            "-C",
            "-t",
            topic,
            "-o",
            "beginning",
            "-e",
            "-q",
            "-f",
            "%o\\n",
            "-X",
            "fetch.wait.max.ms=10")
        .lines()
        .count();
  }

  private static String run(String... command) throws Exception {
    try (ChildProcess child = new ChildProcess(List.of(command))) {
      assertThat(child.exitCode()).as(child.stderr()).isZero();
      return child.stdout();
    }
  }
}
