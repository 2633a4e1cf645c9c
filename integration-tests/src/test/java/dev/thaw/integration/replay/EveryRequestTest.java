package dev.thaw.integration.replay;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.ScriptedBroker;
import dev.thaw.testkit.KafkaSocket;
import dev.thaw.testkit.SeededFrames;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.apache.kafka.common.message.ResponseHeaderData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.junit.jupiter.api.Test;

/** Every type and version that kafka-clients knows, with every field set, for an unlisted topic. */
class EveryRequestTest extends EndToEnd {
  private static final Set<ApiKeys> NAME_BROKERS =
      Set.of(
          ApiKeys.METADATA,
          ApiKeys.FIND_COORDINATOR,
          ApiKeys.DESCRIBE_CLUSTER,
          ApiKeys.PRODUCE,
          ApiKeys.FETCH,
          ApiKeys.SHARE_FETCH,
          ApiKeys.SHARE_ACKNOWLEDGE);

  @Test
  void requestsArriveUnchangedAndRepliesChangeOnlyInTheirAddresses() throws IOException {
    TestTopic topic = kafka.newTopic("unlisted", 1);
    int checked = 0;
    try (ScriptedBroker broker = new ScriptedBroker(kafka.port(1))) {
      thaw.kafka("127.0.0.1:" + broker.port(), Map.of()).start();
      // From this Thaw learns the topic's id.
      thaw.read(topic);
      SeededFrames frames =
          new SeededFrames(
              new Random(1),
              Map.ofEntries(
                  entry("name", topic.name()),
                  entry("topic_id", topic.id()),
                  entry("node_id", 1),
                  entry("broker_id", 1),
                  entry("host", "127.0.0.1"),
                  entry("port", kafka.port(1)),
                  entry("acks", (short) 1),
                  entry("session_epoch", 0),
                  entry("mechanism", "PLAIN"),
                  // VersionsTest has the ranges that Thaw narrows.
                  entry("api_key", ApiKeys.METADATA.id),
                  entry("min_version", (short) 1),
                  entry("max_version", (short) 9)));
      for (ApiKeys api : ApiKeys.values()) {
        for (short version : SeededFrames.versions(api)) {
          byte[] request = frames.request(api, version, ++checked);
          byte[] reply = frames.reply(api, version, checked);
          broker.replyWith(reply);
          try (KafkaSocket wire = new KafkaSocket(thaw.port)) {
            wire.sendFrame(request);
            assertArrivesAs(api, version, wire.receiveFrame(), reply);
          } catch (IOException e) {
            throw new AssertionError("no reply to %s v%d".formatted(api, version), e);
          }
          assertThat(broker.lastRequest()).as("%s v%d", api, version).isEqualTo(request);
        }
      }
    }
    assertThat(checked).isGreaterThan(300);
  }

  private void assertArrivesAs(ApiKeys api, short version, byte[] received, byte[] sent) {
    String expected = text(api, version, sent);
    if (NAME_BROKERS.contains(api)) {
      expected = expected.replace("port=" + kafka.port(1), "port=" + thaw.brokerPort(1));
    } else if (api != ApiKeys.API_VERSIONS) {
      assertThat(received).as("%s v%d", api, version).isEqualTo(sent);
    }
    assertThat(text(api, version, received)).as("%s v%d", api, version).isEqualTo(expected);
  }

  private static String text(ApiKeys api, short version, byte[] reply) {
    ByteBufferAccessor in = new ByteBufferAccessor(ByteBuffer.wrap(reply));
    ResponseHeaderData header = new ResponseHeaderData(in, api.responseHeaderVersion(version));
    ApiMessage body = api.messageType.newResponse();
    body.read(in, version);
    return header + " " + body;
  }
}
