package dev.thaw.integration.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.KafkaSocket;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test the shared broker, and a Thaw of its own that is not started yet. */
public abstract class EndToEnd {
  /** So that no background refresh can hide a missing one. */
  public static final String NEVER_REFRESH = "replay: {refresh-every: 1h}";

  public final KafkaCluster kafka = KafkaCluster.shared();
  public TestThaw thaw;

  @BeforeEach
  void configure(@TempDir Path folder) {
    thaw = new TestThaw(folder, kafka.bootstrap());
  }

  @AfterEach
  void stop() {
    thaw.close();
  }

  /** Moves all that the topic has to Iceberg, and starts the proxy. */
  public TestTopic served(TestTopic topic) {
    thaw.topic(topic, TestThaw.TRIM).archive().start();
    assertThat(topic.starts()).isEqualTo(topic.ends());
    return topic;
  }

  public static List<Long> range(long from, long to) {
    return LongStream.range(from, to).boxed().toList();
  }

  /** A fetch of partition 0 on a new connection, which asks again while Thaw is still reading. */
  public FetchResponseData.PartitionData firstAnswer(TestTopic topic, long offset)
      throws IOException {
    try (KafkaSocket wire = thaw.wire()) {
      return await()
          .pollInSameThread()
          .pollDelay(Duration.ZERO)
          .pollInterval(Duration.ofMillis(10))
          .until(
              () -> Requests.callOne(wire, Requests.fetch(topic, offset).setMaxWaitMs(100)),
              data -> Requests.error(data) != Errors.NONE || !Requests.offsets(data).isEmpty());
    }
  }

  /** A command must exit with 1, and say all of this. */
  public void assertFails(String command, String... said) {
    TestThaw.Ran ran = thaw.run(command.split(" ", -1));
    assertThat(ran.exitCode()).as("%s: %s", command, ran.output()).isEqualTo(1);
    assertThat(ran.output()).as(command).contains(said);
  }

  /** Returns what the command printed. */
  public String assertSucceeds(String command) {
    TestThaw.Ran ran = thaw.run(command.split(" ", -1));
    assertThat(ran.exitCode()).as("%s: %s", command, ran.output()).isZero();
    return ran.output();
  }

  public void awaitFaultGauge(TestTopic topic, int value) {
    await()
        .atMost(Duration.ofSeconds(30))
        .pollDelay(Duration.ZERO)
        .untilAsserted(
            () ->
                assertThat(
                        thaw.http("/metrics")
                            .lines()
                            .filter(line -> line.startsWith("thaw_topic_fault")))
                    .contains(
                        "thaw_topic_fault{topic=\"%s\"} %d.0".formatted(topic.name(), value)));
  }
}
