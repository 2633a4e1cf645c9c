package dev.thaw.integration.archive;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.Engine;
import dev.thaw.integration.support.Programs;
import dev.thaw.integration.support.Prompt;
import dev.thaw.integration.support.Spark;
import dev.thaw.integration.support.Trino;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.Postgres;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.TableIdentifier;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Real Debezium follows real PostgreSQL, while archivers are killed and Kafka is trimmed. Three
 * engines must then find in {@code latest} what PostgreSQL has.
 */
@Tag("external")
class DebeziumMirrorTest extends EndToEnd {
  private static final ConditionFactory SOON =
      await().atMost(Duration.ofSeconds(90)).ignoreExceptions();
  private static final String COLUMNS = "id,name,balance,story,city";

  private final Random random = new Random(20);
  private final List<ChildProcess> archivers = new ArrayList<>();
  private Statement database;
  private TestTopic topic;
  private int lastId = 30;

  @AfterEach
  void stopArchivers() throws IOException {
    for (ChildProcess archiver : archivers) {
      archiver.close();
    }
  }

  @Test
  @Timeout(value = 6, unit = TimeUnit.MINUTES)
  void latestEqualsTheSourceTable(@TempDir Path folder) throws Exception {
    try (Postgres postgres = new Postgres(folder);
        Connection connection = postgres.connect()) {
      database = connection.createStatement();
      database.execute(
          """
          CREATE TABLE people (id int PRIMARY KEY, name text, balance numeric(9, 2), story text);
          ALTER TABLE people ALTER story SET STORAGE EXTERNAL;
          INSERT INTO people
          SELECT n, 'p' || n, n, repeat(md5(n::text), 80) FROM generate_series(1, 30) n;
          """);
      Map<String, String> connector = Map.of("mirror", "skipped.operations=none");
      try (Debezium debezium = new Debezium(folder, kafka, postgres, "people", 3, connector)) {
        topic = debezium.topic("mirror");
        thaw.topic(
                topic,
                "key: json, value: json, latest: true, archive: {every: 200ms, trim-kafka:"
                    + " {keep-records: 0}}")
            .with("archiver: {group-id: %s}".formatted(topic.name()));
        archivers.add(thaw.command("archive"));
        archivers.add(thaw.command("archive"));
        awaitRealTable("id,name,balance,story");

        change(60);
        killAnArchiver();
        database.execute("ALTER TABLE people ADD city text");
        change(60);
        awaitRealTable(COLUMNS);
        database.execute("TRUNCATE people");
        change(60);
        killAnArchiver();
        change(60);
        awaitRealTable(COLUMNS);
        SOON.until(() -> topic.starts().equals(topic.ends()));
        assertThat(Engine.select(thaw.table(topic), "kafka_error"))
            .as("the archive has values that Debezium left out")
            .anyMatch(error -> error.contains("not sent by Debezium"));

        stopArchivers();
        archivers.clear();
        change(40);
        database.execute("UPDATE people SET city = 'Oslo' WHERE id % 2 = 0");
        thaw.start();
        assertEnginesAgree(folder);
      }
    }
  }

  /** No update touches the large column, so Debezium leaves it out. */
  private void change(int count) throws SQLException {
    for (int i = 0; i < count; i++) {
      String anyRow =
          " WHERE id = (SELECT id FROM people ORDER BY md5(id || '%d') LIMIT 1)"
              .formatted(random.nextInt());
      database.execute(
          switch (random.nextInt(10)) {
            case 0 -> "DELETE FROM people" + anyRow;
            case 1, 2 -> "UPDATE people SET id = " + ++lastId + anyRow;
            case 3, 4, 5 ->
                "INSERT INTO people VALUES (%1$d, 'n%1$d', 0, repeat(md5('%1$d'), 80))"
                    .formatted(++lastId);
            default -> "UPDATE people SET balance = balance + 1.25" + anyRow;
          });
    }
  }

  private void killAnArchiver() throws IOException {
    List<Long> trimmed = topic.starts();
    SOON.pollInterval(Duration.ofMillis(20))
        .until(() -> !topic.starts().equals(trimmed) || trimmed.equals(topic.ends()));
    archivers.remove(0).close();
    archivers.add(thaw.command("archive"));
  }

  private void awaitRealTable(String columns) throws SQLException {
    List<String> expected = expected(columns);
    TableIdentifier id = TableIdentifier.of("latest", Engine.name(topic));
    SOON.untilAsserted(
        () ->
            assertThat(Engine.select(thaw.catalog().loadTable(id), columns.split(",", -1)))
                .containsExactlyInAnyOrderElementsOf(expected));
  }

  private void assertEnginesAgree(Path folder) throws Exception {
    String table = "latest." + Engine.name(topic);
    String query = "SELECT %s FROM %s".formatted(COLUMNS, table);
    List<String> expected = expected(COLUMNS);
    assertThat(expected).hasSizeGreaterThan(10);
    try (Engine engine = new Engine(thaw, Map.of());
        Trino trino = new Trino(Files.createDirectory(folder.resolve("trino")), thaw.catalogUri());
        ChildProcess python =
            new ChildProcess(
                List.of(Programs.python().toString(), Programs.script("query_catalog.py")))) {
      SOON.untilAsserted(
          () ->
              assertThat(Engine.select(engine.load(table), COLUMNS.split(",", -1)))
                  .containsExactlyInAnyOrderElementsOf(expected));
      assertThat(Engine.scratchRows(engine.load(table))).isBetween(1L, expected.size() - 1L);
      assertThat(Engine.select(engine.load(table), "kafka_error")).containsOnly("null");

      Spark spark = Spark.session(Map.of("type", "rest", "uri", thaw.catalogUri()));
      assertThat(spark.sql("%s", query)).containsExactlyInAnyOrderElementsOf(expected);
      assertThat(spark.sql("SELECT count(*) FROM %s", table)).containsExactly("" + expected.size());

      Prompt pyIceberg = new Prompt(python);
      pyIceberg.send("connect uri=" + thaw.catalogUri());
      assertThat(pyIceberg.send("select %s %s".formatted(table, COLUMNS)))
          .containsExactlyInAnyOrderElementsOf(expected);

      trino.awaitStart(table);
      assertThat(trino.sql(query)).containsExactlyInAnyOrderElementsOf(expected);
      assertThat(trino.sql("SELECT count(*) FROM " + table)).containsExactly("" + expected.size());
    }
  }

  private List<String> expected(String columns) throws SQLException {
    String cells =
        Stream.of(columns.split(",", -1))
            .map("coalesce(%s::text, 'null')"::formatted)
            .collect(joining(" || ' ' || "));
    List<String> rows = new ArrayList<>();
    try (ResultSet found = database.executeQuery("SELECT " + cells + " FROM people")) {
      while (found.next()) {
        rows.add(found.getString(1));
      }
    }
    return rows;
  }
}
