package dev.thaw.integration.operations;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.Requests;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.KafkaSocket;
import dev.thaw.testkit.SeededRecords;
import dev.thaw.testkit.TestTopic;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What an operator sees: the metrics, and the status page. */
@Tag("external")
class WatchingTest extends EndToEnd {
  private static final String MARKUP = "<img src=x>&amp;";

  @Test
  void gaugesShowLagAndHolesAndFollowTheArchive() throws IOException {
    TestTopic topic = withAHole();
    thaw.start();

    await().until(() -> thaw.metric("thaw_archive_lag_offsets", topic) == 30);
    assertThat(thaw.metric("thaw_hole_offsets", topic)).isEqualTo(10);
    assertThat(thaw.http("/metrics"))
        .contains("thaw_topic_fault{topic=\"%s\"} 0".formatted(topic.name()));

    thaw.archive();
    await()
        .atMost(Duration.ofSeconds(30))
        .until(
            () ->
                thaw.http("/metrics")
                    .contains("thaw_archive_lag_offsets{topic=\"%s\"} 0".formatted(topic.name())));
  }

  @Test
  void gaugesShowWhatIsStored() throws IOException {
    TestTopic topic = kafka.newTopic("stored", 1);
    topic.send(
        List.of(
            topic.record(0, 1000, "{\"id\":1}".getBytes(UTF_8)),
            topic.record(0, 1000, "{\"id\":2}".getBytes(UTF_8)),
            topic.record(0, 1000, "not JSON".getBytes(UTF_8))));
    thaw.topic(topic, "value: json, archive: {store: columns}").archive();
    thaw.start();

    await().until(() -> thaw.metric("thaw_kept_bytes_rows", topic) == 1);
    assertThat(thaw.metric("thaw_stored_once_rows", topic)).isEqualTo(2);
    assertThat(thaw.metric("thaw_stored_bytes", topic)).isPositive();
  }

  @Test
  void aRecreatedTopicIsAFaultAndHasNoLag() throws IOException {
    TestTopic topic = served(kafka.newTopic("again", 1).append(3)).recreate();

    await().until(() -> thaw.metric("thaw_topic_fault", topic) == 1);
    assertThat(thaw.http("/metrics")).doesNotContain("thaw_archive_lag_offsets{");
    assertThat(thaw.http("/")).contains("was re-created");
  }

  @Test
  void aSecondReplayHitsTheCacheAndAsksStorageNothing() throws IOException {
    TestTopic topic = kafka.newTopic("cached", 1).append(100);
    topic.send(List.of(topic.record(0, 1, new SeededRecords(1).bytes(600_000))));
    served(topic);
    // The pages come after the footer. They are held back, or their prefetch could beat the read.
    AtomicInteger opens = new AtomicInteger();
    thaw.faults.beforeOpen(
        file -> {
          if (file.endsWith(".parquet") && opens.incrementAndGet() > 1) {
            await().until(() -> thaw.metric("thaw_cache_misses_total") > 0);
          }
        });
    double requests = thaw.metric("thaw_storage_requests_total");
    double bytes = thaw.metric("thaw_storage_read_bytes_total");
    thaw.faults.resetCounts();

    thaw.read(topic);
    double hits = thaw.metric("thaw_cache_hits_total");
    double misses = thaw.metric("thaw_cache_misses_total");
    assertThat(opens).hasValueGreaterThan(1);
    assertThat(misses).isPositive();
    thaw.read(topic);

    assertThat(thaw.metric("thaw_cache_hits_total")).isGreaterThan(hits);
    assertThat(thaw.metric("thaw_cache_misses_total")).isEqualTo(misses);
    assertThat(thaw.metric("thaw_storage_requests_total") - requests)
        .isPositive()
        .isEqualTo((double) thaw.faults.dataRequests());
    assertThat(thaw.metric("thaw_storage_read_bytes_total") - bytes)
        .isEqualTo((double) thaw.faults.dataBytes());
  }

  @Test
  void fetchesAreTimedAndTheirBytesCountedByTier() throws IOException {
    TestTopic topic = kafka.newTopic("tiers", 1);
    topic.send(List.of(topic.record(0, 1, new byte[10_000])));
    served(topic).send(List.of(topic.record(0, 2, new byte[20_000])));

    try (KafkaSocket wire = thaw.wire()) {
      for (long offset : List.of(0L, 1L, 1L)) {
        assertThat(Requests.offsets(Requests.callOne(wire, Requests.fetch(topic, offset))))
            .containsExactly(offset);
      }
    }

    assertThat(thaw.metric("thaw_cold_bytes_total", topic)).isBetween(10_000.0, 11_000.0);
    assertThat(thaw.metric("thaw_hot_bytes_total")).isBetween(40_000.0, 41_000.0);
    assertThat(thaw.metric("thaw_fetch_seconds_count{tier=\"cold\"}")).isOne();
    assertThat(thaw.metric("thaw_fetch_seconds_count{tier=\"hot\"}")).isEqualTo(2);
  }

  @Test
  void thePageShowsAReplaysRateUntilItEnds() {
    TestTopic topic = served(kafka.newTopic("rate", 1).append(100));

    thaw.read(topic);

    await().until(() -> thaw.http("/").contains(" kB/s"));
    await().atMost(Duration.ofSeconds(30)).until(() -> thaw.http("/").contains("<td>idle"));
  }

  @Test
  void aStalledCatalogHoldsUpNeitherScrapesNorReadiness() throws IOException {
    TestTopic topic = served(kafka.newTopic("stalled", 1).append(1));
    thaw.archive();
    topic.append(1);
    thaw.close();
    Runnable release = thaw.faults.stall(".metadata.json");
    try {
      thaw.start();

      assertThat(thaw.http("/readyz")).isEqualTo("ok\n");
      assertThat(thaw.metric("thaw_status_age_seconds")).isPositive();
      assertThat(thaw.http("/")).contains("yet to hear");
    } finally {
      release.run();
    }
    await().until(() -> thaw.metric("thaw_archive_lag_offsets", topic) == 1);
  }

  @Test
  void theArchiverAloneHasMetricsToo() throws IOException {
    TestTopic topic = kafka.newTopic("alone", 1);
    thaw.topic(topic, TestThaw.KEEP).archive();
    // Paused, or the lag would be gone with the first run, which begins at once.
    thaw.reconfigure().topic(topic.append(7), "archive: {pause: [archiving]}");

    try (ChildProcess archiver = thaw.command("archive").awaitOutput("Thaw is archiving")) {
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> thaw.metric("thaw_archive_lag_offsets", topic) == 7);
      assertThat(thaw.http("/healthz")).isEqualTo("ok\n");

      thaw.reconfigure().topic(topic, "archive: {every: 100ms}").plainConfigFile();
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> thaw.metric("thaw_archived_records_total", topic) == 7);
    }
  }

  @Test
  @Tag("external")
  void aBrowserDrawsTheBarToScaleAndShowsOthersTextAsText() throws Exception {
    TestTopic odd = kafka.newTopic("odd", 1);
    thaw.topic(odd, TestThaw.KEEP);
    withAHole();
    thaw.table(odd).updateProperties().set("thaw.layout-version", MARKUP).commit();
    thaw.start();
    await().atMost(Duration.ofSeconds(30)).until(() -> thaw.http("/").contains("class=hole"));
    Path picture = thaw.folder.resolve("page.png");

    String dom = chromium("--dump-dom");
    chromium("--screenshot=" + picture);

    assertThat(dom).contains("&lt;img src=x&gt;&amp;amp;").doesNotContain("<img", "<script");
    assertThat(dom).as("watermark, lag and holes").contains("<td>50</td><td>30</td><td>10</td>");
    assertThat(percentages(ImageIO.read(picture.toFile())))
        .containsExactly("iceberg 40", "hole 10", "both 20", "kafka 30");
  }

  /** Offsets 0-39 are in Iceberg, 40-49 are lost, 50-69 are in both, and 70-99 in Kafka. */
  private TestTopic withAHole() {
    TestTopic topic = kafka.newTopic("watched", 1).append(40);
    thaw.topic(topic, TestThaw.KEEP).archive();
    topic.append(30).deleteBefore(50);
    thaw.archiveFaults();
    return topic.append(30);
  }

  private String chromium(String action) throws Exception {
    try (ChildProcess browser =
        new ChildProcess(
            List.of(
                "chromium",
                "--headless",
                "--no-sandbox",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--user-data-dir=" + thaw.folder.resolve("browser"),
                "--window-size=1200,600",
                action,
                thaw.url("/")))) {
      assertThat(browser.exitCode()).as(browser.stderr()).isZero();
      return browser.stdout();
    }
  }

  /** The colours of the longest coloured line, from left to right, to the nearest 5%. */
  private static List<String> percentages(BufferedImage page) {
    Map<Integer, String> names =
        Map.of(0x3d8fd1, "iceberg", 0xd6283c, "hole", 0x8bc9b8, "both", 0xf0a23a, "kafka");
    List<String> bar =
        IntStream.range(0, page.getHeight())
            .mapToObj(
                y ->
                    IntStream.range(0, page.getWidth())
                        .mapToObj(x -> names.get(page.getRGB(x, y) & 0xffffff))
                        .filter(Objects::nonNull)
                        .toList())
            .max(Comparator.comparingInt(List::size))
            .orElseThrow();
    return bar.stream()
        .distinct()
        .map(
            name ->
                name + " " + 5 * Math.round(20.0 * Collections.frequency(bar, name) / bar.size()))
        .toList();
  }
}
