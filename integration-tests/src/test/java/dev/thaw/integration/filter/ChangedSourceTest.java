package dev.thaw.integration.filter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.Requests;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.TestSchemas;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

/** A filtered topic's groups have committed its source's offsets, which mean nothing in another. */
class ChangedSourceTest extends EndToEnd {
  private static final String FILTER = "source: topic, from: %s, value: json, " + Sales.EU;

  @Test
  void anotherSourceAfterARestartIsNotServedUntilTheStandInAndItsOffsetsAreDeleted()
      throws Exception {
    TestTopic first = Sales.send(Sales.topic(kafka, 1), 0, 50);
    TestTopic second = Sales.send(Sales.topic(kafka, 1), 0, 100);
    TestTopic eu = filtered(first, 5);
    thaw.close();

    thaw.reconfigure().topic(eu, FILTER.formatted(second.name())).start();

    assertRefused(eu, "has the offsets of " + first.name());
    kafka.admin().deleteTopics(List.of(eu.name())).all().get();
    eu = kafka.create(new NewTopic(eu.name(), 1, (short) 1));
    assertThat(thaw.read(eu)).hasSize(10);
    assertThat(assertSucceeds("status")).contains(eu.name() + ", a filter of " + second.name());
    assertThat(assertSucceeds("status --json"))
        .containsIgnoringWhitespaces(
            "\"filters\": [{\"topic\": \"%s\", \"from\": \"%s\", \"fault\": null}]"
                .formatted(eu.name(), second.name()));
  }

  @Test
  void aSourceThatWasCreatedAgainIsAnotherSource() throws IOException {
    TestTopic source = Sales.send(Sales.topic(kafka, 1), 0, 50);
    TestTopic eu = filtered(source, 5);

    Sales.send(source.recreate(), 0, 100);

    assertRefused(eu, "has the offsets of an earlier topic " + source.name());
    awaitFaultGauge(eu, 1);
    assertThat(thaw.http("/")).contains("has the offsets of an earlier topic");
  }

  @Test
  void aTableTopicIsAnotherSourceEvenBeforeKafkaHasItsStandIn() {
    TestTopic first = Sales.send(Sales.topic(kafka, 1), 0, 50);
    TestTopic eu = filtered(first, 5);
    thaw.close();
    LakeTable.create(thaw.newCatalog(), "lake.sales", TestSchemas.of("id long, region string"))
        .append(List.of(LakeTable.row("id", 1L, "region", "EU")));
    String table = first.name() + "-table";

    thaw.reconfigure()
        .entry("name: %s, source: table, table: lake.sales".formatted(table))
        .topic(eu, "source: topic, from: %s, %s".formatted(table, Sales.EU));

    assertFails("status", "has the offsets of " + first.name());
  }

  @Test
  void aFilteredTopicAndATableTopicCannotTakeEachOthersNames() throws IOException {
    TestTopic source = Sales.send(Sales.topic(kafka, 1), 0, 50);
    LakeTable.create(thaw.newCatalog(), "lake.sales", TestSchemas.of("id long"))
        .append(List.of(LakeTable.row("id", 1L)));
    String table = "source: table, table: lake.sales";
    TestTopic rows = kafka.newTopic("rows", 1);
    thaw.topic(rows, table);
    TestTopic eu = filtered(source, 5);
    assertThat(thaw.read(rows)).hasSize(1);
    thaw.close();

    thaw.reconfigure().topic(eu, table).topic(rows, FILTER.formatted(source.name())).start();

    assertRefused(rows, "has the offsets of its own table");
    assertThat(Requests.error(firstAnswer(eu, 0))).isEqualTo(Errors.KAFKA_STORAGE_ERROR);
    assertFails(
        "doctor", "has the offsets of " + source.name(), "delete the empty topic " + eu.name());
  }

  private TestTopic filtered(TestTopic source, int matches) {
    String name = source.name() + "-eu";
    thaw.entry("name: %s, %s".formatted(name, FILTER.formatted(source.name()))).start();
    TestTopic eu = kafka.topic(name);
    assertThat(thaw.read(eu)).hasSize(matches);
    return eu;
  }

  private void assertRefused(TestTopic eu, String cause) {
    // Thaw trusts a topic's id for a second.
    await()
        .atMost(Duration.ofSeconds(5))
        .untilAsserted(
            () ->
                assertThat(Requests.error(firstAnswer(eu, 50)))
                    .isEqualTo(Errors.KAFKA_STORAGE_ERROR));
    assertFails("status", cause, "delete the empty topic " + eu.name());
    assertFails("doctor", cause);
  }
}
