package dev.thaw.integration.clients;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.KafkaSocket;
import java.nio.file.Path;
import java.util.List;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Thaw archives, trims and serves in front of Kafka 3.3, whose groups are all classic. */
class OldBrokerTest extends ClientMatrix {
  @AutoClose private OldBroker broker;

  @BeforeAll
  void start(@TempDir Path folder) throws Exception {
    broker = new OldBroker(folder);
    KafkaCluster kafka = broker.awaitStart();
    serve(kafka, new TestThaw(folder, kafka.bootstrap()));
  }

  @Override
  List<Client> clients() {
    return List.of(Client.JAVA_4, Client.JAVA_3, Client.LIBRDKAFKA, Client.KAFKA_PYTHON);
  }

  @Test
  void clientsAreOfferedNoMoreThanTheBrokerKnows() throws Exception {
    try (KafkaSocket wire = thaw.wire()) {
      ApiVersionsResponseData offered =
          wire.call(new ApiVersionsRequestData(), 0, new ApiVersionsResponseData());
      assertThat(offered.apiKeys().find(ApiKeys.FETCH.id).maxVersion()).isEqualTo((short) 13);
      assertThat(offered.apiKeys().find(ApiKeys.CONSUMER_GROUP_HEARTBEAT.id)).isNull();
    }
  }
}
