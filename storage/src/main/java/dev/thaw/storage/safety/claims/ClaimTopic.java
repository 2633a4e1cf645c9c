package dev.thaw.storage.safety.claims;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.kafka.AdminFutures;
import dev.thaw.storage.kafka.KafkaTopic;
import dev.thaw.storage.kafka.RangeSink;
import dev.thaw.storage.kafka.ReaderPool;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.record.Range;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.serialization.StringSerializer;
import org.jspecify.annotations.Nullable;

/** The Kafka topic that holds the claims: creates it, appends to it and reads it. */
final class ClaimTopic implements AutoCloseable {
  private static final Duration WRITE_TIMEOUT = Duration.ofSeconds(15);
  private static final int REPLICAS = 3;

  /** Each process reads the whole newest segment at its start, since Kafka never compacts it. */
  private static final int SEGMENT_BYTES = 50 << 20;

  private final Map<String, Object> clientProperties;
  private final Admin admin;
  private final ReaderPool readers;
  private @Nullable Producer<String, String> producer;
  private boolean closed;

  ClaimTopic(Map<String, Object> clientProperties, Admin admin) {
    this.clientProperties = clientProperties;
    this.admin = admin;
    this.readers = new ReaderPool(() -> new TopicReader(clientProperties));
  }

  Optional<KafkaTopic> find() {
    return KafkaTopic.find(admin, ClaimLog.TOPIC);
  }

  /** Passes on each key and value from {@code from} to the present end, and returns that end. */
  long read(KafkaTopic topic, long from, BiConsumer<String, Optional<String>> sink) {
    long end = topic.highWatermarks()[0];
    if (from == end) {
      return end;
    }
    // An end below the position means that the log was truncated, and has other records now.
    RangeSink range =
        new RangeSink(
            0,
            new Range(Math.max(from < end ? from : 0, topic.logStarts()[0]), end),
            record -> text(record.key()).ifPresent(key -> sink.accept(key, text(record.value()))));
    return readers.with(
        reader -> {
          range.readAll(reader, ClaimLog.TOPIC);
          return end;
        });
  }

  /** Returns once the in-sync replicas have the claims. {@code topic} is from {@link #find}. */
  void append(Optional<KafkaTopic> topic, List<Map.Entry<String, String>> claims) {
    topic.ifPresentOrElse(
        ClaimTopic::requireCompacted, () -> create(new CreateTopicsOptions(), REPLICAS));
    try {
      for (Map.Entry<String, String> claim : claims) {
        ProducerRecord<String, String> record =
            new ProducerRecord<>(ClaimLog.TOPIC, 0, claim.getKey(), claim.getValue());
        producer().send(record).get(WRITE_TIMEOUT.toMillis(), MILLISECONDS);
      }
    } catch (ExecutionException | TimeoutException e) {
      throw new IllegalStateException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(e);
    }
  }

  void requireWritable(Optional<KafkaTopic> topic) {
    if (topic.isEmpty()) {
      create(new CreateTopicsOptions().validateOnly(true), REPLICAS);
      return;
    }
    requireCompacted(topic.get());
    Set<AclOperation> allowed =
        KafkaTopic.withRights(admin, ClaimLog.TOPIC, "describe it").authorizedOperations();
    if (allowed != null && !allowed.contains(AclOperation.WRITE)) {
      throw new TopicAuthorizationException(Set.of(ClaimLog.TOPIC));
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    readers.close();
    if (producer != null) {
      producer.close(Duration.ZERO);
    }
  }

  private static void requireCompacted(KafkaTopic topic) {
    if (topic.cleanupPolicy().deletes()) {
      throw new IllegalStateException(
          "Kafka would delete its records. Set its cleanup.policy to compact");
    }
  }

  /** Tries fewer replicas until the cluster agrees. Only it can count the brokers that are down. */
  private void create(CreateTopicsOptions options, int replicas) {
    Map<String, String> configs = new HashMap<>();
    configs.put(TopicConfig.CLEANUP_POLICY_CONFIG, TopicConfig.CLEANUP_POLICY_COMPACT);
    configs.put(TopicConfig.SEGMENT_BYTES_CONFIG, String.valueOf(SEGMENT_BYTES));
    NewTopic topic = new NewTopic(ClaimLog.TOPIC, 1, (short) replicas).configs(configs);
    try {
      AdminFutures.get(admin.createTopics(List.of(topic), options).all(), "create it");
    } catch (IllegalStateException e) {
      if (replicas > 1 && ErrorCauses.isA(InvalidReplicationFactorException.class, e)) {
        create(options, replicas - 1);
      } else if (!ErrorCauses.isA(TopicExistsException.class, e)) {
        throw e;
      }
    }
  }

  private synchronized Producer<String, String> producer() {
    if (closed) {
      throw new IllegalStateException("Thaw is stopping");
    }
    if (producer == null) {
      Map<String, Object> properties = new HashMap<>(clientProperties);
      properties.remove(ProducerConfig.TRANSACTIONAL_ID_CONFIG);
      properties.remove(ProducerConfig.INTERCEPTOR_CLASSES_CONFIG);
      // A repeated claim does no harm, and idempotence needs a further ACL on older brokers.
      properties.put(ProducerConfig.ENABLE_IDEMPOTENCE_CONFIG, false);
      properties.put(ProducerConfig.ACKS_CONFIG, "all");
      properties.put(ProducerConfig.LINGER_MS_CONFIG, 0);
      properties.put(ProducerConfig.MAX_BLOCK_MS_CONFIG, WRITE_TIMEOUT.toMillis());
      producer = new KafkaProducer<>(properties, new StringSerializer(), new StringSerializer());
    }
    return producer;
  }

  private static Optional<String> text(@Nullable ByteBuffer bytes) {
    return Optional.ofNullable(bytes).map(present -> UTF_8.decode(present).toString());
  }
}
