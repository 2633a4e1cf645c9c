package dev.thaw.perf.archive;

import static org.awaitility.Awaitility.await;

import dev.thaw.perf.report.RoundFigures;
import dev.thaw.perf.rig.Workload;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.progress.ArchiveProgress;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.apache.iceberg.Table;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.Producer;

/**
 * How long a record takes from its producer to a snapshot that a query would read, with {@code
 * every: 2s}.
 */
final class ArchiveFreshness {
  private static final Duration TARGET = Duration.ofSeconds(5);
  private static final Duration BETWEEN_BURSTS = Duration.ofMillis(50);
  private static final int BURST = 100;
  private static final int PARTITIONS = 4;

  private ArchiveFreshness() {}

  static List<String> row(KafkaCluster kafka, Path folder, Duration time) throws IOException {
    System.err.println("Measuring freshness");
    TestTopic topic = kafka.create(new NewTopic("fresh", PARTITIONS, (short) 1));
    SplittableRandom random = new SplittableRandom(1);
    List<Long> sentAt = new ArrayList<>();
    RoundFigures delays = new RoundFigures();
    try (ArchiverProcess archiver =
            new ArchiverProcess(topic, folder, "value: json, archive: {every: 2s}", List.of());
        Producer<byte[], byte[]> producer = Clients.producer(kafka.bootstrap(), Map.of())) {
      await().atMost(Duration.ofMinutes(1)).until(() -> archiver.table().isPresent());
      long end = System.nanoTime() + time.toNanos();
      while (System.nanoTime() - end < 0 || delays.size() < sentAt.size()) {
        if (System.nanoTime() - end < 0) {
          sentAt.add(System.nanoTime());
          IntStream.range(0, BURST)
              .forEach(
                  i ->
                      producer.send(
                          topic.record(
                              i % PARTITIONS,
                              System.currentTimeMillis(),
                              Workload.value(random, i))));
        } else if (System.nanoTime() - end > Duration.ofMinutes(1).toNanos()) {
          throw new IllegalStateException("the last records never reached the table");
        }
        long whole = burstsIn(archiver.table().orElseThrow());
        while (delays.size() < whole) {
          delays.add((System.nanoTime() - sentAt.get(delays.size())) / 1e9);
        }
        LockSupport.parkNanos(BETWEEN_BURSTS.toNanos());
      }
      archiver.check(topic, true);
    }
    double worst = delays.max();
    return List.of(
        "seconds until a record is queryable, with `every: 2s`",
        String.format(
            Locale.ROOT,
            "median %.1f, at most %.1f, over %,d records",
            delays.median(),
            worst,
            delays.size() * BURST),
        TARGET.toSeconds() + (worst <= TARGET.toSeconds() ? ", reached" : ", missed"));
  }

  private static long burstsIn(Table table) {
    long end =
        ArchiveProgress.read(table, () -> FileIndex.EMPTY).coverage().values().stream()
            .mapToLong(OffsetCoverage::end)
            .min()
            .orElse(0);
    return end / (BURST / PARTITIONS);
  }
}
