package dev.thaw.storage.kafka;

import dev.thaw.storage.record.BatchCodec;
import dev.thaw.storage.record.Range;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.ApiVersions;
import org.apache.kafka.clients.ClientUtils;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.clients.DefaultHostResolver;
import org.apache.kafka.clients.ManualMetadataUpdater;
import org.apache.kafka.clients.NetworkClient;
import org.apache.kafka.clients.NetworkClientUtils;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.requests.FetchRequest;
import org.apache.kafka.common.requests.FetchResponse;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.internals.LogContext;

/**
 * Finds out how a topic's producers compress. Kafka's consumer hides that, so this makes one small
 * fetch of its own, on a connection that it then closes. It blocks.
 */
public record CodecProbe(Admin admin, Map<String, Object> clientProperties) {
  /** Producers seldom change their codec, so an answer is good for this long. */
  public static final Duration GOOD_FOR = Duration.ofMinutes(10);

  /** A partition's last offsets may be transaction markers, which are never compressed. */
  private static final int LAST_OFFSETS = 16;

  private static final int SAMPLE_BYTES = 64 * 1024;
  private static final int TIMEOUT_MS = 5000;

  /** Returns the codec of the last records among these offsets, or nothing if it finds none. */
  public Optional<BatchCodec> of(TopicPartition partition, Range offsets) {
    if (offsets.isEmpty()) {
      return Optional.empty();
    }
    String name = partition.topic();
    TopicDescription topic = KafkaTopic.description(admin, name);
    Node leader = topic.partitions().get(partition.partition()).leader();
    if (leader == null || leader.isEmpty()) {
      return Optional.empty();
    }
    FetchRequest.PartitionData wanted =
        new FetchRequest.PartitionData(
            topic.topicId(),
            Math.max(offsets.from(), offsets.to() - LAST_OFFSETS),
            -1,
            SAMPLE_BYTES,
            Optional.empty());
    // The last version that names topics, which brokers with and without ids take.
    FetchRequest.Builder request =
        FetchRequest.Builder.forConsumer((short) 12, 0, 1, Map.of(partition, wanted));
    FetchResponseData reply = send(leader, request).data();
    Errors.forCode(reply.errorCode()).maybeThrow();
    FetchResponseData.PartitionData data = reply.responses().get(0).partitions().get(0);
    Errors.forCode(data.errorCode()).maybeThrow();
    Optional<BatchCodec> found = Optional.empty();
    for (RecordBatch batch : FetchResponse.recordsOrFail(data).batches()) {
      // librdkafka leaves a batch uncompressed if compressing gains nothing.
      if (!batch.isControlBatch() && (batch.isCompressed() || found.isEmpty())) {
        found = BatchCodec.named(batch.compressionType().name);
      }
    }
    return found;
  }

  private FetchResponse send(Node leader, FetchRequest.Builder request) {
    AdminClientConfig config = new AdminClientConfig(clientProperties);
    try (Metrics metrics = new Metrics();
        NetworkClient client =
            ClientUtils.createNetworkClient(
                config,
                config.getList(CommonClientConfigs.BOOTSTRAP_SERVERS_CONFIG),
                config.getString(CommonClientConfigs.CLIENT_ID_CONFIG),
                metrics,
                "probe",
                new LogContext(),
                new ApiVersions(),
                Time.SYSTEM,
                1,
                TIMEOUT_MS,
                null,
                new ManualMetadataUpdater(List.of(leader)),
                new DefaultHostResolver(),
                null,
                null)) {
      if (!NetworkClientUtils.awaitReady(client, leader, Time.SYSTEM, TIMEOUT_MS)) {
        throw new IOException("broker %d does not answer".formatted(leader.id()));
      }
      return (FetchResponse)
          NetworkClientUtils.sendAndReceive(
                  client,
                  client.newClientRequest(
                      leader.idString(), request, Time.SYSTEM.milliseconds(), true),
                  Time.SYSTEM)
              .responseBody();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
