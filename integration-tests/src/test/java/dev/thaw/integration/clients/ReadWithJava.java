package dev.thaw.integration.clients;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.jspecify.annotations.Nullable;

/**
 * Prints records as {@link Client} describes, after a first argument for the group protocol. It
 * runs on the jars of other Kafka releases, so it uses only what 2.1 has.
 */
final class ReadWithJava {
  private ReadWithJava() {}

  public static void main(String[] arguments) {
    String topic = arguments[2];
    int left = Integer.parseInt(arguments[3]);
    String start = arguments[4];
    String value = arguments[5];
    boolean inGroup = start.equals("group");

    Map<String, Object> settings = new HashMap<>();
    settings.put("group.protocol", arguments[0]);
    settings.put("bootstrap.servers", arguments[1]);
    settings.put("isolation.level", "read_committed");
    settings.put("auto.offset.reset", inGroup ? "earliest" : "none");
    settings.put("enable.auto.commit", false);
    // So that the position that is committed is that of the last record printed.
    settings.put("max.poll.records", 1);
    // Closing waits out the last fetch.
    settings.put("fetch.max.wait.ms", 200);
    if (inGroup) {
      settings.put("group.id", value);
    }
    try (Consumer<String, String> consumer =
        new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      if (inGroup) {
        consumer.subscribe(List.of(topic));
      } else {
        assign(consumer, topic, start, value);
      }
      while (left > 0) {
        for (ConsumerRecord<String, String> record : consumer.poll(Duration.ofSeconds(1))) {
          System.out.println(line(record));
          left--;
        }
      }
      if (inGroup) {
        consumer.commitSync();
      }
    }
  }

  private static String line(ConsumerRecord<String, String> record) {
    return "%d %d %d %s %s [%s]"
        .formatted(
            record.partition(),
            record.offset(),
            record.timestamp(),
            sized(record.key()),
            sized(record.value()),
            Arrays.stream(record.headers().toArray())
                .map(h -> h.key() + "=" + new String(h.value(), StandardCharsets.UTF_8))
                .collect(joining(",")));
  }

  private static void assign(Consumer<?, ?> consumer, String topic, String start, String value) {
    List<TopicPartition> partitions =
        consumer.partitionsFor(topic).stream()
            .map(info -> new TopicPartition(topic, info.partition()))
            .toList();
    consumer.assign(partitions);
    if (start.equals("time")) {
      consumer
          .offsetsForTimes(
              partitions.stream().collect(toMap(key -> key, key -> Long.valueOf(value))))
          .forEach((partition, found) -> consumer.seek(partition, found.offset()));
    } else {
      consumer.seekToBeginning(partitions);
    }
  }

  private static String sized(@Nullable String text) {
    return text == null ? "-1:" : text.length() + ":" + text;
  }
}
