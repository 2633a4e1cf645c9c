package dev.thaw.perf.archive;

import static org.awaitility.Awaitility.await;

import dev.thaw.perf.report.RoundFigures;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.apache.kafka.clients.admin.NewTopic;

/** How long a killed archiver's partition goes without being archived. */
final class TakeoverTime {
  private static final int TARGET_SECONDS = 15;

  private TakeoverTime() {}

  static List<String> row(KafkaCluster kafka, Path folder, int rounds) throws IOException {
    System.err.println("Measuring takeover");
    TestTopic topic = kafka.create(new NewTopic("takeover", 2, (short) 1));
    RoundFigures seconds = new RoundFigures();
    try (ArchiverProcess survivor =
        new ArchiverProcess(topic, folder, "archive: {every: 2s}", List.of())) {
      await().atMost(Duration.ofMinutes(1)).until(() -> survivor.table().isPresent());
      for (int round = 1; round <= rounds; round++) {
        try (ChildProcess victim = survivor.startPeer()) {
          await()
              .atMost(Duration.ofMinutes(1))
              .until(() -> victim.stderr().contains("Archiving 1 partitions"));
        }
        long killed = System.nanoTime();
        topic.append(1);
        survivor.awaitRows(2L * round);
        seconds.add((System.nanoTime() - killed) / 1e9);
      }
      survivor.check(topic, false);
    }
    double worst = seconds.max();
    return List.of(
        "seconds from SIGKILL to another archiver's commit of that partition",
        String.format(Locale.ROOT, "median %.1f, at most %.1f", seconds.median(), worst),
        TARGET_SECONDS + (worst <= TARGET_SECONDS ? ", reached" : ", missed"));
  }
}
