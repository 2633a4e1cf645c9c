package dev.thaw.demo;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.thaw.app.config.ThawConfig;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.iceberg.util.JsonUtil;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/** The accounts' balances, which each new transaction changes with a record in Kafka. */
final class Balances {
  static final String TOPIC = "balances";

  private static final long OPENING_CENTS = 1_000_000;
  private static final Duration TIMEOUT = Duration.ofSeconds(15);

  private final Map<Integer, Long> cents = new HashMap<>();

  private Balances() {}

  /** A folder from an earlier release keeps its config, which has no such topic. */
  static boolean areIn(ThawConfig config) {
    return config.topics().archived(TOPIC).flatMap(ArchivedTopic::latest).isPresent();
  }

  /** Goes on from the balances that Kafka has, and opens those that it lacks. */
  static Balances open(ThawConfig config) {
    Balances balances = new Balances();
    BankLoader.createTopics(
        config,
        List.of(
            new NewTopic(TOPIC, Optional.of(1), Optional.empty())
                .configs(Map.of("cleanup.policy", "compact"))));
    balances.read(config);
    try (Producer<String, String> producer = BankLoader.producer(config)) {
      IntStream.range(0, BankData.ACCOUNTS)
          .filter(account -> !balances.cents.containsKey(account))
          .forEach(account -> producer.send(balances.change(account, OPENING_CENTS)));
    }
    return balances;
  }

  /** Returns the record of the account's balance once it has paid for the transaction. */
  ProducerRecord<String, String> after(ProducerRecord<String, String> transaction) {
    return change(Integer.parseInt(transaction.key()), -field(transaction.value(), "amount_cents"));
  }

  private ProducerRecord<String, String> change(int account, long difference) {
    long balance = cents.merge(account, difference, Long::sum);
    return new ProducerRecord<>(
        TOPIC,
        String.valueOf(account),
        JsonNodeFactory.instance
            .objectNode()
            .put("account_id", account)
            .put("balance_cents", balance)
            .toString());
  }

  private void read(ThawConfig config) {
    TopicPartition partition = new TopicPartition(TOPIC, 0);
    try (KafkaConsumer<String, String> consumer =
        new KafkaConsumer<>(
            config.kafka().clientProperties(),
            new StringDeserializer(),
            new StringDeserializer())) {
      consumer.assign(List.of(partition));
      consumer.seekToBeginning(List.of(partition));
      long end = requireNonNull(consumer.endOffsets(List.of(partition), TIMEOUT).get(partition));
      while (consumer.position(partition, TIMEOUT) < end) {
        consumer.poll(TIMEOUT).forEach(this::take);
      }
    }
  }

  /** Someone who tries the demo may have produced anything. */
  private void take(ConsumerRecord<String, String> record) {
    try {
      cents.put(
          Integer.parseInt(record.key()), field(String.valueOf(record.value()), "balance_cents"));
    } catch (NumberFormatException | UncheckedIOException e) {
      System.err.printf("Offset %d of %s is no balance%n", record.offset(), TOPIC);
    }
  }

  private static long field(String json, String name) {
    return JsonUtil.parse(json, node -> node.path(name).asLong());
  }
}
