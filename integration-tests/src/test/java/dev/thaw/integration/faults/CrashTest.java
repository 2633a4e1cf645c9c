package dev.thaw.integration.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.integration.support.EndToEnd;
import dev.thaw.storage.table.layout.FileNames;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.kafka.clients.producer.Producer;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Archiver processes under load, with trimming and eager maintenance, while they are killed and
 * paused.
 */
@Tag("external")
class CrashTest extends EndToEnd {
  private static final ConditionFactory SOON =
      await().atMost(Duration.ofSeconds(90)).ignoreExceptions();
  private static final int PARTITIONS = 4;
  private static final int MAX_TRANSACTIONS = 20_000;

  private final List<ChildProcess> archivers = new ArrayList<>();
  private final Queue<String> committed = new ConcurrentLinkedQueue<>();
  private volatile boolean producing = true;
  private TestTopic topic;
  private CompletableFuture<Void> load;

  @BeforeEach
  void startLoad() {
    topic = kafka.newTopic("crash", PARTITIONS);
    thaw.topic(
            topic,
            "archive: {every: 100ms, erase-within: 24s, keep-snapshots: 10, trim-kafka:"
                + " {keep-records: 0}}")
        .with("archiver: {group-id: %s}".formatted(topic.name()));
    load = CompletableFuture.runAsync(this::produce, work -> new Thread(work).start());
  }

  @AfterEach
  void stopAll() throws IOException {
    producing = false;
    for (ChildProcess archiver : archivers) {
      archiver.close();
    }
  }

  @Test
  @Timeout(value = 6, unit = TimeUnit.MINUTES)
  void killedAtRandomMomentsTheyArchiveEachCommittedRecordOnce() throws Exception {
    Random random = new Random(25);
    start();
    start();
    for (int round = 0; round < 6; round++) {
      awaitEveryPartitionTrimmedFurther();
      LockSupport.parkNanos(Duration.ofMillis(random.nextInt(1500)).toNanos());
      archivers.remove(random.nextInt(archivers.size())).close();
      start();
    }

    assertEachCommittedRecordIsThereOnce();
  }

  @Test
  @Timeout(value = 6, unit = TimeUnit.MINUTES)
  void onePausedPastARebalanceAndACleanUpDoesNoHarmWhenItResumes() throws Exception {
    ChildProcess paused = start();
    awaitEveryPartitionTrimmedFurther();
    Set<Path> uncommitted = pauseWithUncommittedFiles(paused);

    ChildProcess other = start();
    awaitEveryPartitionTrimmedFurther();
    SOON.alias("the paused one's files are swept")
        .until(() -> uncommitted.stream().noneMatch(Files::exists));
    signal("CONT", paused);
    awaitEveryPartitionTrimmedFurther();
    other.process().destroy();
    assertThat(other.exitCode()).isZero();

    assertEachCommittedRecordIsThereOnce();
  }

  /** Tries until the pause comes between a write and its commit, and outside SQLite's lock. */
  private Set<Path> pauseWithUncommittedFiles(ChildProcess archiver) throws Exception {
    Random random = new Random(12);
    Table table = thaw.table(topic);
    for (int attempt = 0; attempt < 200; attempt++) {
      LockSupport.parkNanos(Duration.ofMillis(random.nextInt(200)).toNanos());
      signal("STOP", archiver);
      if (catalogIsUnlocked()) {
        table.refresh();
        Set<Path> fresh = filesNumbered(table, table.currentSnapshot().sequenceNumber());
        if (!fresh.isEmpty()) {
          return fresh;
        }
      }
      signal("CONT", archiver);
    }
    throw new AssertionError("the archiver was never caught in the middle of a step");
  }

  private boolean catalogIsUnlocked() {
    try (java.sql.Connection connection =
            java.sql.DriverManager.getConnection(
                "jdbc:sqlite:" + thaw.folder.resolve("catalog/catalog.db") + "?busy_timeout=0");
        java.sql.Statement statement = connection.createStatement()) {
      statement.execute("BEGIN EXCLUSIVE");
      statement.execute("ROLLBACK");
      return true;
    } catch (java.sql.SQLException locked) {
      return false;
    }
  }

  /** Files that were begun after the last commit. */
  private Set<Path> filesNumbered(Table table, long number) throws IOException {
    try (Stream<Path> files = Files.walk(thaw.folder.resolve("warehouse"))) {
      return files
          .filter(
              file ->
                  file.toString().endsWith(".parquet")
                      && FileNames.of(table).numberOf(file.toString()).orElseThrow() == number)
          .collect(toSet());
    }
  }

  private void assertEachCommittedRecordIsThereOnce() throws Exception {
    awaitEveryPartitionTrimmedFurther();
    producing = false;
    load.join();
    SOON.until(() -> topic.starts().equals(topic.ends()));
    for (ChildProcess archiver : archivers) {
      archiver.process().destroy();
      assertThat(archiver.exitCode()).as(archiver.stderr()).isZero();
    }

    List<String> expected = committed.stream().sorted().toList();
    assertThat(
            thaw.rows(topic).stream()
                .map(row -> UTF_8.decode((ByteBuffer) row.getField("kafka_value")).toString())
                .sorted()
                .toList())
        .isEqualTo(expected);
    assertThat(thaw.start().read(topic)).hasSameSizeAs(expected);
    try (ChildProcess verify = thaw.command("verify")) {
      assertThat(verify.exitCode()).as(verify.stdout()).isZero();
    }
  }

  private void awaitEveryPartitionTrimmedFurther() {
    List<Long> ends = topic.ends();
    SOON.until(
        () -> {
          List<Long> starts = topic.starts();
          return IntStream.range(0, PARTITIONS)
              .allMatch(partition -> starts.get(partition) > ends.get(partition));
        });
  }

  private ChildProcess start() throws IOException {
    archivers.add(thaw.command("archive"));
    return archivers.get(archivers.size() - 1);
  }

  private void produce() {
    try (Producer<byte[], byte[]> producer =
        Clients.producer(kafka.bootstrap(), Map.of("transactional.id", topic.name()))) {
      producer.initTransactions();
      for (int transaction = 0; producing && transaction < MAX_TRANSACTIONS; transaction++) {
        int number = transaction;
        List<String> values = IntStream.range(0, 20).mapToObj(i -> number + "/" + i).toList();
        producer.beginTransaction();
        Clients.send(
            producer,
            IntStream.range(0, values.size())
                .mapToObj(
                    i ->
                        topic.record(
                            i % PARTITIONS,
                            System.currentTimeMillis(),
                            values.get(i).getBytes(UTF_8)))
                .toList());
        if (transaction % 5 == 4) {
          producer.abortTransaction();
        } else {
          producer.commitTransaction();
          committed.addAll(values);
        }
        // Paces the load, so that it leaves the archivers a core.
        LockSupport.parkNanos(Duration.ofMillis(20).toNanos());
      }
    }
  }

  private static void signal(String name, ChildProcess child) throws Exception {
    try (ChildProcess kill =
        new ChildProcess(
            List.of("bash", "-c", "kill -%s %d".formatted(name, child.process().pid())))) {
      assertThat(kill.exitCode()).isZero();
    }
  }
}
