package dev.thaw.proxy.route.history;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

/**
 * Two deployments archive, trim and serve one topic, while one seed decides what moves next and
 * what goes wrong. No consumer may pass a record that it was not given, unless that is in a hole or
 * from before the archive. What a deployment has trimmed or claimed is neither.
 *
 * <p>{@code -Dthaw.seeds=100000} runs more seeds, and {@code -Dthaw.first-seed} repeats one.
 */
class SafetySimulationTest {
  private static final int MOVES = 600;
  private static final List<String> TABLES = List.of("a", "b", "c");

  private final Map<String, Long> counts = new TreeMap<>();

  @Test
  void noConsumerPassesARecordThatItIsOwed() {
    long first = Long.getLong("thaw.first-seed", 0);
    for (long seed = first; seed < first + Long.getLong("thaw.seeds", 500); seed++) {
      World world = new World(seed);
      try {
        world.run(true);
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError("seed %d, after %s".formatted(seed, world.accidents), e);
      }
    }
    System.out.println(counts);
    assertThat(counts)
        .containsOnlyKeys("trimmed", "cold records", "records in holes", "waits", "resets");
  }

  /** A Thaw that made everyone wait would pass the test above. */
  @Test
  void withoutAccidentsEveryConsumerGetsToTheEnd() {
    for (long seed = 0; seed < 100; seed++) {
      World world = new World(seed);
      world.run(false);
      for (SimulatedConsumer consumer : world.consumers) {
        consumer.seek(0);
        IntStream.range(0, 3).forEach(fetch -> consumer.fetch());
        assertThat(consumer.isAtEnd()).as("seed %d", seed).isTrue();
      }
    }
    assertThat(counts).containsOnlyKeys("trimmed", "cold records");
  }

  private final class World {
    final Random random;
    final SimulatedKafka kafka = new SimulatedKafka();
    final List<SimulatedDeployment> deployments = new ArrayList<>();
    final Map<SimulatedArchiver, SimulatedDeployment> archivers = new LinkedHashMap<>();
    final List<SimulatedConsumer> consumers = new ArrayList<>();
    final Map<SimulatedDeployment, List<Map<String, SimulatedDeployment.Table>>> backups =
        new HashMap<>();
    final List<String> accidents = new ArrayList<>();

    World(long seed) {
      random = new Random(new SplittableRandom(seed).nextLong());
    }

    void run(boolean withAccidents) {
      deploy("production");
      if (withAccidents && random.nextBoolean()) {
        deploy("staging");
      }
      List<SimulatedArchiver> all = List.copyOf(archivers.keySet());
      int calm = 10 + random.nextInt(60);
      for (int move = 0; move < MOVES; move++) {
        int partition = random.nextInt(SimulatedKafka.PARTITIONS);
        if (withAccidents && random.nextInt(calm) == 0) {
          accident(any(deployments), partition);
        }
        switch (random.nextInt(12)) {
          case 0 -> kafka.ends[partition] += random.nextInt(10);
          case 1 -> any(consumers).fetch();
          case 2 -> {
            SimulatedConsumer consumer = any(consumers);
            consumer.seek(random.nextLong(1 + kafka.ends[partition]));
            consumer.fetch();
          }
          default -> any(all).move();
        }
      }
    }

    void deploy(String name) {
      SimulatedDeployment deployment = new SimulatedDeployment(name);
      Consumer<String> count = what -> counts.merge(what, 1L, Long::sum);
      deployments.add(deployment);
      backups.put(deployment, new ArrayList<>(List.of(Map.of())));
      for (int i = 0; i < SimulatedKafka.PARTITIONS; i++) {
        archivers.put(new SimulatedArchiver(kafka, deployment, random, count), deployment);
        consumers.add(new SimulatedConsumer(kafka, deployment, i, count));
      }
    }

    void accident(SimulatedDeployment at, int partition) {
      Accident accident = any(List.of(Accident.values()));
      accidents.add(accident + " at " + at.name.id());
      switch (accident) {
        case RESTART -> any(List.copyOf(archivers.keySet())).restart();
        case RETENTION ->
            kafka.starts[partition] =
                random.nextLong(kafka.starts[partition], kafka.ends[partition] + 1);
        case BACKUP -> backups.get(at).add(Map.copyOf(at.catalog));
        case RESTORE -> {
          backups.get(at).add(Map.copyOf(at.catalog));
          at.catalog = new HashMap<>(any(backups.get(at)));
        }
        case DROP -> at.catalog.remove(any(TABLES));
        case RENAME ->
            Optional.ofNullable(at.catalog.remove(any(TABLES)))
                .ifPresent(table -> at.catalog.put(any(TABLES), table));
        case UNLIST -> at.config = Optional.empty();
        case CONFIGURE -> {
          String table = any(TABLES);
          Optional<String> earlier =
              Optional.of(any(TABLES))
                  .filter(other -> !other.equals(table) && random.nextBoolean());
          at.config =
              Optional.of(
                  new SimulatedDeployment.Entry(
                      table,
                      earlier,
                      earlier.isPresent() || random.nextBoolean(),
                      random.nextInt(4) == 0,
                      any(List.of(0L, 5L, 1000L))));
        }
        case COMMIT ->
            IntStream.range(0, 1 + partition)
                .forEach(
                    index ->
                        kafka.commits.put(
                            new TopicPartition(SimulatedKafka.TOPIC, index),
                            random.nextLong(1 + kafka.ends[index])));
        case DELETE_GROUP -> kafka.commits.clear();
        case ACL -> kafka.claimsAreWritable = !kafka.claimsAreWritable || random.nextBoolean();
        case FORGET -> {
          // A trim that is under way is over by the time that an operator acts.
          archivers.forEach(
              (archiver, home) -> {
                if (home == at) {
                  archiver.restart();
                }
              });
          if (kafka.write(kafka.claims(at.name).asForgotten())) {
            at.oweNothing();
          }
        }
        case RECREATE -> {
          kafka.recreate();
          deployments.forEach(SimulatedDeployment::oweNothing);
          consumers.forEach(consumer -> consumer.seek(0));
        }
      }
    }

    <T> T any(List<T> choices) {
      return choices.get(random.nextInt(choices.size()));
    }
  }

  private enum Accident {
    RESTART,
    RETENTION,
    BACKUP,
    RESTORE,
    DROP,
    RENAME,
    UNLIST,
    CONFIGURE,
    COMMIT,
    DELETE_GROUP,
    ACL,
    FORGET,
    RECREATE
  }
}
