package dev.thaw.integration.clients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.integration.support.Programs;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.integration.support.UserActions;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.TestTopic;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/**
 * A stream-table join over topics that Kafka no longer has. Streams merges its inputs by time, so
 * the output is wrong if Thaw ever lets it think that one of them has run dry.
 */
@Tag("external")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class StreamsTest {
  /** Small fetches, so that each input often has nothing buffered. */
  private static final Map<String, String> SMALL_FETCHES =
      Map.of("consumer.max.partition.fetch.bytes", "4096");

  private final KafkaCluster kafka = KafkaCluster.shared();
  private Path folder;
  private TestThaw thaw;
  private UserActions data;
  private UserActions growing;
  private List<String> untrimmed;

  @BeforeAll
  void start(@TempDir Path newFolder) {
    folder = newFolder;
    data = new UserActions(kafka).write(10_000).write(10_000);
    growing = new UserActions(kafka).write(1000);
    untrimmed = application(data, Map.of()).run(kafka.bootstrap()).output();
    assertSame(untrimmed, data.joined());

    thaw = new TestThaw(folder, kafka.bootstrap());
    List<TestTopic> topics = List.of(data.users, data.actions, growing.users, growing.actions);
    topics.forEach(topic -> thaw.topic(topic, TestThaw.TRIM));
    thaw.archive().start();
    assertThat(topics).allMatch(topic -> topic.starts().equals(topic.ends()));
  }

  @AfterAll
  void stop() {
    thaw.close();
  }

  @Test
  void givesTheSameOutputAlsoAfterAReset() throws Exception {
    JoinApplication application = application(data, SMALL_FETCHES).run(thaw.bootstrap());
    assertSame(application.output(), untrimmed);

    try (ChildProcess reset =
        Programs.java(
            Programs.client("kafka-tools"),
            List.of(
                "org.apache.kafka.tools.StreamsResetter",
                "--bootstrap-server=" + thaw.bootstrap(),
                "--application-id=" + application.id(),
                "--input-topics=" + data.users.name() + "," + data.actions.name()))) {
      assertThat(reset.exitCode()).as(reset.stdout() + reset.stderr()).isZero();
    }
    assertSame(
        application.run(thaw.bootstrap()).output(),
        Client.byPartition(Stream.concat(untrimmed.stream(), untrimmed.stream())));
  }

  @Test
  void givesTheSameOutputExactlyOnce() {
    Map<String, String> settings = Map.of("processing.guarantee", "exactly_once_v2");
    assertSame(application(data, settings).run(thaw.bootstrap()).output(), untrimmed);
  }

  @Test
  void waitsWhileTheUsersCannotBeRead() {
    // With the actions in the cache and the users not, storage fails for the users alone.
    thaw.close();
    thaw.start().read(data.actions);
    thaw.faults.fail(".parquet");
    JoinApplication application = application(data, Map.of());
    CompletableFuture<?> run = CompletableFuture.runAsync(() -> application.run(thaw.bootstrap()));
    try {
      await()
          .atMost(Duration.ofSeconds(60))
          .until(() -> thaw.metric("thaw_cold_errors_total", data.users) >= 10);
    } finally {
      thaw.faults.heal();
      run.join();
    }
    assertSame(application.output(), untrimmed);
  }

  /** With this optimization the users topic is the table's changelog. */
  @Test
  void restoresItsTableFromTheArchive() {
    JoinApplication application =
        application(growing, Map.of("topology.optimization", "all")).run(thaw.bootstrap());
    growing.write(1000);
    assertSame(application.run(thaw.bootstrap()).output(), growing.joined());
  }

  private JoinApplication application(UserActions input, Map<String, String> settings) {
    return new JoinApplication(input.actions, input.users, folder.resolve("state"), settings);
  }

  /** Names the first difference, where isEqualTo would print megabytes. */
  private static void assertSame(List<String> actual, List<String> expected) {
    for (int i = 0; i < Math.min(actual.size(), expected.size()); i++) {
      assertThat(actual.get(i)).as("record %d", i).isEqualTo(expected.get(i));
    }
    assertThat(actual.size()).isEqualTo(expected.size());
  }
}
