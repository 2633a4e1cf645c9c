package dev.thaw.integration.support;

import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.KafkaSocket;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/**
 * A front for broker 1 that clients stay on, so that it can count their requests. It can also pass
 * for a broker from before topic ids.
 */
public final class WatchedBroker extends BrokerFront {
  private static final int FIRST_METADATA_WITH_IDS = 10;

  private final Map<ApiKeys, LongAdder> counts = new ConcurrentHashMap<>();
  private final boolean hasIds;

  public WatchedBroker(KafkaCluster kafka, boolean hasIds) throws IOException {
    super(kafka.port(1));
    this.hasIds = hasIds;
  }

  public String bootstrap() {
    return "127.0.0.1:" + port();
  }

  public long requests(ApiKeys api) {
    return counts.getOrDefault(api, new LongAdder()).sum();
  }

  @Override
  protected ByteBuffer answer(byte[] request, KafkaSocket broker) throws IOException {
    ApiKeys api = ApiKeys.forId(ByteBuffer.wrap(request).getShort(0));
    counts.computeIfAbsent(api, key -> new LongAdder()).increment();
    return switch (api) {
      case API_VERSIONS ->
          edited(
              request,
              broker,
              (reply, version) -> versions(new ApiVersionsResponseData(reply, version)));
      case METADATA ->
          edited(
              request,
              broker,
              (reply, version) -> {
                MetadataResponseData body = new MetadataResponseData(reply, version);
                body.brokers().find(1).setPort(port());
                return body;
              });
      default -> {
        broker.sendFrame(request);
        yield ByteBuffer.wrap(broker.receiveFrame());
      }
    };
  }

  /** Without these two calls, Metadata is the only one that gives addresses and ids. */
  private ApiVersionsResponseData versions(ApiVersionsResponseData body) {
    body.apiKeys()
        .removeIf(
            api ->
                api.apiKey() == ApiKeys.DESCRIBE_CLUSTER.id
                    || api.apiKey() == ApiKeys.DESCRIBE_TOPIC_PARTITIONS.id);
    body.apiKeys()
        .find(ApiKeys.METADATA.id)
        .setMaxVersion((short) (hasIds ? FIRST_METADATA_WITH_IDS : FIRST_METADATA_WITH_IDS - 1));
    if (!hasIds) {
      body.apiKeys().find(ApiKeys.FETCH.id).setMaxVersion((short) 12);
      body.apiKeys().find(ApiKeys.PRODUCE.id).setMaxVersion((short) 12);
    }
    return body;
  }
}
