package dev.thaw.perf.relay;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.thaw.perf.clients.JavaReplay;
import dev.thaw.perf.rig.Workload;
import dev.thaw.testkit.TestTopic;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** A steady flow of records from a producer to a consumer, both with default settings. */
final class SteadyTraffic implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private final TestTopic topic;
  private final Producer<byte[], byte[]> producer;
  private final Consumer<byte[], byte[]> consumer;

  /** The consumer tails every partition. */
  SteadyTraffic(TestTopic topic, String producerBootstrap, String consumerBootstrap) {
    this.topic = topic;
    this.producer =
        new KafkaProducer<>(
            Map.of("bootstrap.servers", producerBootstrap),
            new ByteArraySerializer(),
            new ByteArraySerializer());
    this.consumer = JavaReplay.consumer(consumerBootstrap);
    consumer.assign(topic.partitions());
    consumer.seekToEnd(topic.partitions());
    topic.partitions().forEach(consumer::position);
    // Connections and fetch sessions are set up before anything is timed.
    flow(100, Duration.ofMillis(200));
  }

  /** Sends to the first partition, and returns each record's delay in milliseconds, sorted. */
  double[] flow(int perSecond, Duration time) {
    double[] delays = new double[(int) (perSecond * time.toMillis() / 1000)];
    CompletableFuture<?> sent =
        CompletableFuture.runAsync(
            () -> send(delays.length, perSecond), task -> new Thread(task).start());
    for (int count = 0; count < delays.length; ) {
      ConsumerRecords<byte[], byte[]> records = consumer.poll(PATIENCE);
      if (records.isEmpty()) {
        throw new IllegalStateException("only " + count + " records came");
      }
      for (ConsumerRecord<byte[], byte[]> record : records) {
        ByteBuffer value = ByteBuffer.wrap(record.value());
        if (value.getInt() != count) {
          throw new IllegalStateException("record " + count + " is missing or repeated");
        }
        delays[count++] = (System.nanoTime() - value.getLong()) / 1e6;
      }
    }
    sent.join();
    Arrays.sort(delays);
    return delays;
  }

  @Override
  public void close() {
    producer.close();
    consumer.close();
  }

  private void send(int count, int perSecond) {
    long start = System.nanoTime();
    for (int i = 0; i < count; i++) {
      // A record's time is when it was due, so a stalled sender hides no delay.
      long due = start + SECONDS.toNanos(i) / perSecond;
      while (due - System.nanoTime() > 0) {
        LockSupport.parkNanos(due - System.nanoTime());
      }
      byte[] value = ByteBuffer.allocate(Workload.SMALL).putInt(i).putLong(due).array();
      producer.send(new ProducerRecord<>(topic.name(), 0, null, value));
    }
  }
}
