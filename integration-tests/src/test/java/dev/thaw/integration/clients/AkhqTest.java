package dev.thaw.integration.clients;

import static dev.thaw.integration.clients.Akhq.PAGE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.integration.replay.GappyTopic;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** AKHQ's views show through Thaw what the broker had before it was trimmed. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class AkhqTest {
  /** Both partitions have the same offsets. */
  record Sample(String what, TestTopic topic, List<SeenRecord> records, long end) {
    List<SeenRecord> from(int partition, long offset) {
      return records.stream()
          .filter(record -> record.partition() == partition && record.offset() >= offset)
          .toList();
    }

    @Override
    public String toString() {
      return what;
    }
  }

  private final KafkaCluster kafka = KafkaCluster.shared();
  private TestThaw thaw;
  private List<Sample> samples;

  @BeforeAll
  void start(@TempDir Path folder) {
    thaw = new TestThaw(folder, kafka.bootstrap());
    TestTopic cold = new GappyTopic(kafka, 2).plain(120).aborted(100).committed(20).topic;
    GappyTopic writer = new GappyTopic(kafka, 2).plain(120).aborted(100);
    List<SeenRecord> allCold = cold.read();
    List<SeenRecord> split = new ArrayList<>(writer.topic.read());
    thaw.topic(cold, TestThaw.TRIM).topic(writer.topic, TestThaw.TRIM).archive().start();
    assertThat(cold.starts()).isEqualTo(cold.ends());
    assertThat(writer.topic.starts()).isEqualTo(writer.topic.ends());
    split.addAll(writer.plain(10).topic.read());
    split.sort(Comparator.comparingInt(SeenRecord::partition));

    // In both, the newest page starts in the aborted transaction.
    samples =
        List.of(
            new Sample("all cold, and ending in a marker", cold, allCold, 242),
            new Sample("with a gap between cold and hot", writer.topic, split, 231));
  }

  @AfterAll
  void stop() {
    thaw.close();
  }

  List<Sample> samples() {
    return samples;
  }

  @ParameterizedTest
  @MethodSource("samples")
  void countsAndShowsTheNewest(Sample sample) {
    try (Akhq akhq = open(sample)) {
      assertThat(akhq.count()).isEqualTo(2 * sample.end);
      assertThat(akhq.lastRecords())
          .isEqualTo(sample.records.stream().filter(r -> r.offset() >= sample.end - 2).toList())
          .isNotEmpty();
      assertThat(akhq.newestFirst(1)).isEqualTo(sample.from(1, sample.end - PAGE)).isNotEmpty();
    }
  }

  @ParameterizedTest
  @MethodSource("samples")
  void pagesFromTheOldestAndFromATime(Sample sample) {
    List<SeenRecord> all = sample.from(1, 0);
    try (Akhq akhq = open(sample)) {
      List<SeenRecord> shown = new ArrayList<>(akhq.oldestFirst(1));
      assertThat(shown).isEqualTo(all.subList(0, PAGE));
      while (shown.size() < all.size()) {
        List<SeenRecord> page = akhq.pageAt(1, shown.get(shown.size() - 1).offset() + 1);
        assertThat(page).as("the page after %d records", shown.size()).isNotEmpty();
        shown.addAll(page);
      }
      assertThat(shown).isEqualTo(all);

      long time = all.get(40).timestamp();
      assertThat(akhq.byTime(1, time))
          .isEqualTo(all.stream().dropWhile(r -> r.timestamp() < time).limit(PAGE).toList());
    }
  }

  @ParameterizedTest
  @MethodSource("samples")
  void searchesTheWholeTopic(Sample sample) {
    Predicate<SeenRecord> rare =
        r -> r.value() != null && UTF_8.decode(r.value().duplicate()).toString().contains("5-");
    try (Akhq akhq = open(sample)) {
      assertThat(akhq.search(rare))
          .isEqualTo(sample.records.stream().filter(rare).toList())
          .anyMatch(record -> record.offset() > 220);
      assertThat(akhq.search(record -> record.key() != null))
          .hasSizeBetween(PAGE, 2 * PAGE)
          .isSubsetOf(sample.records);
    }
  }

  @Test
  void openingATopicAgainReadsNoDataFile() {
    open(samples.get(0)).close();
    thaw.faults.resetCounts();
    open(samples.get(0)).close();
    assertThat(thaw.faults.dataRequests()).isZero();
  }

  @Test
  void emptyingATopicIsRefused() {
    Sample sample = samples.get(1);
    try (Akhq akhq = open(sample)) {
      assertThatThrownBy(akhq::emptyTopic).hasCauseInstanceOf(PolicyViolationException.class);
    }
    assertThat(thaw.read(sample.topic)).isEqualTo(sample.records);
  }

  private Akhq open(Sample sample) {
    return new Akhq(thaw.bootstrap(), sample.topic.name());
  }
}
