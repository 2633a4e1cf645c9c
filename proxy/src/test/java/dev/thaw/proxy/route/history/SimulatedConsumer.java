package dev.thaw.proxy.route.history;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.proxy.cluster.LogBounds;
import dev.thaw.proxy.route.served.ServedTopic;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/** A consumer of one partition, with default settings, and the proxy that answers it. */
final class SimulatedConsumer {
  private final SimulatedKafka kafka;
  private final SimulatedDeployment home;
  private final int partition;
  private final Consumer<String> count;
  private long position;

  SimulatedConsumer(
      SimulatedKafka kafka, SimulatedDeployment home, int partition, Consumer<String> count) {
    this.kafka = kafka;
    this.home = home;
    this.partition = partition;
    this.count = count;
  }

  void seek(long offset) {
    position = Math.min(offset, kafka.ends[partition]);
  }

  boolean isAtEnd() {
    return position == kafka.ends[partition];
  }

  void fetch() {
    long logStart = kafka.starts[partition];
    if (position >= logStart) {
      position = kafka.ends[partition];
      return;
    }
    Optional<SimulatedDeployment.Entry> entry = home.config;
    List<Optional<SimulatedDeployment.Table>> tables =
        entry.stream()
            .flatMap(found -> Stream.concat(Stream.of(found.table()), found.earlier().stream()))
            .map(home::table)
            .toList();
    FetchPlanner planner =
        new FetchPlanner(FetchPlannerTest.policy(false, ServedTopic.OnHole.SKIP), position);
    LogBounds bounds = new LogBounds(logStart, kafka.ends[partition], kafka.ends[partition]);
    List<FetchPlanner.TableFacts> loaded = new ArrayList<>();
    FetchPlan plan = planner.plan(bounds, true, loaded, !tables.isEmpty());
    while (plan instanceof FetchPlan.LoadNextTable) {
      Optional<SimulatedDeployment.Table> table = tables.get(loaded.size());
      if (table
          .map(found -> !found.topic().fits(kafka.identity))
          .orElse(entry.orElseThrow().named())) {
        count.accept("waits");
        return;
      }
      table.ifPresent(found -> loaded.add(FetchPlannerTest.archive(found.of(partition))));
      plan = planner.plan(bounds, true, loaded, table.isPresent() && loaded.size() < tables.size());
    }
    if (plan instanceof FetchPlan.CheckClaims check) {
      if (mustWait(tables)) {
        return;
      }
      plan = check.then();
    }
    if (plan instanceof FetchPlan.Read read) {
      take(tables.get(loaded.size() - 1).orElseThrow(), read);
    } else {
      assertThat(home.owes(partition, position))
          .as("the consumer is reset at offset %d", position)
          .isFalse();
      count.accept("resets");
      position = kafka.ends[partition];
    }
  }

  private boolean mustWait(List<Optional<SimulatedDeployment.Table>> tables) {
    IntFunction<Optional<SimulatedDeployment.Table>> at =
        index -> index < tables.size() ? tables.get(index) : Optional.empty();
    boolean waits =
        kafka
            .claims(home.name)
            .missing(
                kafka.identity.topicId(),
                SimulatedDeployment.listed(at.apply(0), at.apply(1)),
                Map.of(partition, kafka.starts[partition]))
            .isPresent();
    if (waits) {
      count.accept("waits");
    }
    return waits;
  }

  private void take(SimulatedDeployment.Table table, FetchPlan.Read read) {
    assertThat(read.end()).as("a read moves the consumer on").isGreaterThan(position);
    for (; position < read.end(); position++) {
      if (table.rows().get(partition).get((int) position)) {
        count.accept("cold records");
      } else if (SimulatedKafka.isRecord(position)) {
        assertThat(read.hole().filter(hole -> hole.contains(position)))
            .as("offset %d is passed in a hole", position)
            .isPresent();
        assertThat(home.owes(partition, position))
            .as("offset %d is archived, and passed as a hole", position)
            .isFalse();
        count.accept("records in holes");
      }
    }
  }
}
