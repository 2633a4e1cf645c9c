package dev.thaw.integration.operations;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.Requests;
import dev.thaw.testkit.CapturedLogs;
import dev.thaw.testkit.KafkaSocket;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.net.ConnectException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.junit.jupiter.api.Test;

/** A replica that is told to stop. */
class DrainTest extends EndToEnd {
  @Test
  void answersWhatWasAskedTakesNothingNewAndThenHangsUp() throws Exception {
    TestTopic topic = kafka.newTopic("drain", 1);
    TestTopic other = kafka.newTopic("other", 1);
    thaw.proxyKeys("drain-timeout: 1m").start();
    assertThat(thaw.http("/readyz")).isEqualTo("ok\n");
    try (KafkaSocket busy = thaw.wire();
        KafkaSocket idle = thaw.wire()) {
      idle.call(new ApiVersionsRequestData(), 0, new ApiVersionsResponseData());
      busy.send(Requests.fetch(topic, 0), Requests.FETCH_LATEST);
      await()
          .until(
              () ->
                  thaw.metric("thaw_connections") == 2
                      && thaw.metric("thaw_connections_unauthenticated") == 0);

      CompletableFuture<Void> drained =
          CompletableFuture.runAsync(thaw::drain, task -> new Thread(task).start());
      assertThat(idle.isHungUp()).isTrue();
      await().until(() -> thaw.metric("thaw_connections") == 1);
      assertThatThrownBy(() -> thaw.http("/readyz")).hasMessageContaining("503");
      assertThatThrownBy(thaw::wire).isInstanceOf(ConnectException.class);
      busy.send(Requests.produce(other, 1, new SimpleRecord("unanswered".getBytes(UTF_8))), 9);
      busy.send(
          Requests.produce(other, 0, new SimpleRecord("never sent again".getBytes(UTF_8))), 9);
      assertThat(drained).isNotDone();

      topic.append(1);
      assertThat(
              Requests.offsets(Requests.partitions(busy.receive(new FetchResponseData())).get(0)))
          .containsExactly(0L);
      assertThat(busy.isHungUp()).isTrue();
      drained.get(30, SECONDS);
    }
    await().until(() -> other.ends().equals(List.of(1L)));
    assertThat(UTF_8.decode(other.read().get(0).value()).toString()).isEqualTo("never sent again");
  }

  @Test
  void givesUpOnAReplyThatTakesLongerThanTheTimeout() throws IOException {
    TestTopic topic = kafka.newTopic("drain", 1);
    thaw.proxyKeys("drain-timeout: 200ms").start();
    try (KafkaSocket busy = thaw.wire();
        CapturedLogs logs = CapturedLogs.ofThaw()) {
      busy.send(Requests.fetch(topic, 0), Requests.FETCH_LATEST);
      await()
          .until(
              () ->
                  thaw.metric("thaw_connections") == 1
                      && thaw.metric("thaw_connections_unauthenticated") == 0);
      thaw.drain();
      assertThat(logs.lines()).anyMatch(line -> line.contains("proxy.drain-timeout"));
    }
  }

  @Test
  void clientsAreToldTheAdvertisedHostAndPortWhileThawListensOnItsOwn() throws IOException {
    thaw.proxyKeys("advertise: 'balancer.invalid:443'").start();
    try (KafkaSocket wire = thaw.wire()) {
      assertThat(wire.call(new MetadataRequestData(), 12, new MetadataResponseData()).brokers())
          .extracting(broker -> broker.host() + ":" + broker.port())
          .containsExactly("balancer.invalid:445");
    }
  }
}
