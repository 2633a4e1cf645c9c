package dev.thaw.demo;

import dev.thaw.protocol.HostPort;
import dev.thaw.proxy.log.SafeText;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The stock Java consumer, for those who have no Kafka tool at hand. It knows nothing of Thaw. */
@Command(
    name = "read",
    description = "Read a topic of the running demo from its beginning to its present end.")
final class ReadCommand implements Callable<Integer> {
  private static final Duration TIMEOUT = Duration.ofSeconds(15);
  private static final int SHOWN = 3;

  @Parameters(
      paramLabel = "TOPIC",
      description =
          "customers, accounts, transactions, balances, branches, branch-changes or big-trips.")
  String topic = "";

  @Option(names = "--direct", description = "Ask the broker alone, not Thaw.")
  boolean direct;

  @Override
  public Integer call() {
    HostPort address = direct ? DemoPorts.BROKER : DemoPorts.PROXY;
    DemoPorts.requireListening(address);
    Map<String, Object> properties =
        Map.of("bootstrap.servers", address.toString(), "allow.auto.create.topics", false);
    try (Consumer<String, String> consumer =
        new KafkaConsumer<>(properties, new StringDeserializer(), new StringDeserializer())) {
      List<TopicPartition> partitions =
          consumer.partitionsFor(topic, TIMEOUT).stream()
              .map(info -> new TopicPartition(topic, info.partition()))
              .toList();
      if (partitions.isEmpty()) {
        throw new IllegalStateException(
            "there is no topic " + topic + ". Try customers, accounts or transactions");
      }
      consumer.assign(partitions);
      consumer.seekToBeginning(partitions);
      long start = System.nanoTime();
      long count = readToEnd(consumer, consumer.endOffsets(partitions, TIMEOUT));
      System.out.printf(
          Locale.ROOT,
          "Read %,d records from %s on %s in %.1f s%n",
          count,
          direct ? "the broker" : "Thaw",
          address,
          (System.nanoTime() - start) / 1e9);
    }
    return CommandLine.ExitCode.OK;
  }

  private static long readToEnd(Consumer<String, String> consumer, Map<TopicPartition, Long> ends) {
    long count = 0;
    ConsumerRecord<String, String> last = null;
    while (ends.entrySet().stream()
        .anyMatch(end -> consumer.position(end.getKey(), TIMEOUT) < end.getValue())) {
      ConsumerRecords<String, String> records = consumer.poll(TIMEOUT);
      if (records.nextOffsets().isEmpty()) {
        throw new IllegalStateException(
            "no records came for %d s. See the demo's log".formatted(TIMEOUT.toSeconds()));
      }
      for (ConsumerRecord<String, String> record : records) {
        if (count++ < SHOWN) {
          show(record);
        } else {
          last = record;
        }
      }
    }
    if (last != null) {
      System.out.println("...");
      show(last);
    }
    return count;
  }

  private static void show(ConsumerRecord<String, String> record) {
    System.out.println(SafeText.of("offset " + record.offset() + "  " + record.value()));
  }
}
