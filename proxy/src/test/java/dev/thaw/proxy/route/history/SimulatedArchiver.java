package dev.thaw.proxy.route.history;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.storage.archive.commit.CommitPlan;
import dev.thaw.storage.archive.commit.CoverageAdvance;
import dev.thaw.storage.archive.commit.MissingRowsPolicy;
import dev.thaw.storage.archive.copy.PartitionCopyTask;
import dev.thaw.storage.archive.settings.TrimRule;
import dev.thaw.storage.archive.trim.TrimPlan;
import dev.thaw.storage.kafka.KafkaTopic;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.safety.claims.ConfiguredTables;
import dev.thaw.storage.safety.claims.TopicClaims;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.time.Duration;
import java.time.Instant;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.kafka.common.TopicPartition;

/**
 * An archiver whose every call to Kafka or the catalog is a move of its own, so that anything can
 * happen in between. What it reads, commits, claims and trims is decided by the real code.
 */
final class SimulatedArchiver {
  private final SimulatedKafka kafka;
  private final SimulatedDeployment home;
  private final Random random;
  private final Consumer<String> count;
  private Runnable next = this::start;

  private SimulatedDeployment.Entry entry;
  private TopicIdentity topic;
  private TopicClaims claims;
  private Map<Integer, Long> logStarts;
  private SimulatedDeployment.Table table;
  private Optional<SimulatedDeployment.Table> earlier;
  private boolean isWhole;

  SimulatedArchiver(
      SimulatedKafka kafka, SimulatedDeployment home, Random random, Consumer<String> count) {
    this.kafka = kafka;
    this.home = home;
    this.random = random;
    this.count = count;
  }

  /** A move that names no next one has failed, and the archiver starts afresh. */
  void move() {
    Runnable now = next;
    restart();
    now.run();
  }

  void restart() {
    next = this::start;
  }

  private void start() {
    if (home.config.isEmpty()) {
      return;
    }
    entry = home.config.get();
    topic = kafka.identity;
    claims = kafka.claims(home.name);
    earlier = entry.earlier().flatMap(home::table);
    if (home.table(entry.table()).isPresent()) {
      next = this::open;
    } else if (claims
        .missing(
            topic.topicId(),
            SimulatedDeployment.listed(Optional.empty(), earlier),
            kafka.logStarts())
        .isEmpty()) {
      next = this::create;
    }
  }

  private void create() {
    Map<Integer, Long> starts = KafkaTopic.byPartition(entry.fromNow() ? kafka.ends : kafka.starts);
    home.catalog.putIfAbsent(
        entry.table(),
        new SimulatedDeployment.Table(
            new UUID(random.nextLong(), random.nextLong()),
            topic,
            starts.keySet().stream()
                .collect(
                    toMap(
                        partition -> partition,
                        partition -> OffsetCoverage.startingAt(starts.get(partition)))),
            starts,
            SimulatedDeployment.noOffsets()));
    next = this::open;
  }

  private void open() {
    home.table(entry.table())
        .ifPresent(
            found -> {
              table = found;
              next = this::look;
            });
  }

  private void look() {
    logStarts = kafka.logStarts();
    next = this::plan;
  }

  private void plan() {
    if (!refresh()) {
      return;
    }
    boolean recordsHole =
        logStarts.keySet().stream()
            .anyMatch(partition -> table.of(partition).end() < logStarts.get(partition));
    if (recordsHole) {
      claims = kafka.claims(home.name);
    }
    isWhole = claims.missing(topic.topicId(), listed(), logStarts).isEmpty();
    if (!isWhole && recordsHole) {
      return;
    }
    int partition = random.nextInt(SimulatedKafka.PARTITIONS);
    PartitionCopyTask task =
        PartitionCopyTask.resume(
            partition,
            Optional.of(table.of(partition)),
            logStarts.get(partition),
            kafka.ends[partition],
            MissingRowsPolicy.UNDECIDED);
    next =
        () -> {
          if (isWhole) {
            claim(false);
          }
          next = task.hasWork() ? () -> read(task) : this::planTrim;
        };
  }

  private void read(PartitionCopyTask task) {
    Range offsets = task.offsets();
    // It may stop anywhere, and must where Kafka has dropped its first offset.
    long end =
        offsets.from() < kafka.starts[task.partition()]
            ? offsets.from()
            : Math.min(offsets.to(), offsets.from() + random.nextInt(30));
    BitSet rows = new BitSet();
    LongStream.range(offsets.from(), end)
        .filter(SimulatedKafka::isRecord)
        .forEach(offset -> rows.set((int) offset));
    CoverageAdvance advance =
        new CoverageAdvance(
            task.partition(),
            task.before(),
            task.after(end, 0, rows.length() - 1L),
            List.of(),
            false,
            0,
            Instant.EPOCH);
    next = () -> commit(advance, rows);
  }

  private void commit(CoverageAdvance advance, BitSet added) {
    if (!refresh()) {
      return;
    }
    CommitPlan plan = CommitPlan.of(table.coverage(), List.of(advance));
    if (!plan.accepted().isEmpty()) {
      List<BitSet> rows = table.rows().stream().map(before -> (BitSet) before.clone()).toList();
      assertThat(rows.get(advance.partition()).intersects(added))
          .as("a record is archived twice")
          .isFalse();
      rows.get(advance.partition()).or(added);
      table =
          new SimulatedDeployment.Table(
              table.uuid(), table.topic(), plan.coverage(), table.firstStarts(), rows);
      home.catalog.put(entry.table(), table);
    }
    next = this::planTrim;
  }

  private void planTrim() {
    if (!refresh()) {
      return;
    }
    TrimPlan plan =
        TrimPlan.of(
            table.topic(),
            false,
            new TrimRule(entry.keepRecords(), Duration.ZERO, List.of(), false),
            IntStream.range(0, SimulatedKafka.PARTITIONS)
                .mapToObj(
                    partition ->
                        new TrimPlan.Partition(
                            partition,
                            new Range(kafka.starts[partition], kafka.ends[partition]),
                            Optional.of(table.of(partition)),
                            table.firstStarts().get(partition)))
                .toList(),
            (partition, allowed) -> allowed.to());
    next = isWhole && !plan.toDelete().isEmpty() ? () -> waitForGroups(plan) : this::look;
  }

  private void waitForGroups(TrimPlan planned) {
    TrimPlan plan = planned.limitedBy(kafka::groups, "archivers");
    plan.toDelete()
        .forEach(
            (partition, range) ->
                assertThat(range.to())
                    .as("a group still needs it")
                    .isLessThanOrEqualTo(
                        kafka.commits.getOrDefault(
                            new TopicPartition(SimulatedKafka.TOPIC, partition),
                            kafka.commits.isEmpty() ? Long.MAX_VALUE : 0)));
    next =
        plan.toDelete().isEmpty()
            ? this::look
            : () -> {
              if (claim(true) && claims.successorOf(table.uuid()).isEmpty()) {
                next = () -> checkAgain(plan);
              }
            };
  }

  private void checkAgain(TrimPlan plan) {
    if (refresh()) {
      TrimPlan checked = plan.only((partition, range) -> table.of(partition).end() >= range.to());
      next = () -> trim(checked);
    }
  }

  private void trim(TrimPlan plan) {
    if (!topic.equals(kafka.identity)) {
      return;
    }
    plan.toDelete()
        .forEach(
            (partition, range) -> {
              for (long offset = kafka.starts[partition]; offset < range.to(); offset++) {
                assertThat(table.rows().get(partition).get((int) offset))
                    .as("offset %d is trimmed, and in the table", offset)
                    .isEqualTo(SimulatedKafka.isRecord(offset));
                home.trimmed.get(partition).set((int) offset);
                count.accept("trimmed");
              }
              kafka.starts[partition] = Math.max(kafka.starts[partition], range.to());
            });
    next = this::look;
  }

  private boolean claim(boolean isTrimming) {
    boolean isWritten =
        kafka.write(claims.claimsFor(SimulatedKafka.TOPIC, topic.topicId(), listed(), isTrimming));
    if (isWritten) {
      claims = kafka.claims(home.name);
      if (topic.equals(kafka.identity)) {
        home.noteClaim(table);
      }
    }
    return isWritten;
  }

  /** Returns whether it still has the same table, and that the same topic. */
  private boolean refresh() {
    Optional<SimulatedDeployment.Table> found =
        home.table(entry.table())
            .filter(
                now ->
                    now.uuid().equals(table.uuid())
                        && now.topic().fits(topic)
                        && topic.equals(kafka.identity));
    found.ifPresent(now -> table = now);
    return found.isPresent();
  }

  private ConfiguredTables listed() {
    return SimulatedDeployment.listed(Optional.of(table), earlier);
  }
}
