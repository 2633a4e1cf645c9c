package dev.thaw.integration.filter;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.utils.Utils;

/**
 * Records for filters: the nth of a partition is from the EU if n ends in 0, and has the time n.
 */
public final class Sales {
  public static final String EU = "where: \"region = 'EU'\"";
  public static final String ARCHIVED = "value: json, " + TestThaw.TRIM;

  private Sales() {}

  /** Keeps records for ever, since their times are from 1970. */
  public static TestTopic topic(KafkaCluster kafka, int partitions) {
    return kafka.newTopic("sales", partitions, Map.of("retention.ms", "-1"));
  }

  /** Appends the records from {@code from} up to {@code to} to each partition. */
  public static TestTopic send(TestTopic topic, int from, int to) {
    return topic.send(
        IntStream.range(from, to)
            .boxed()
            .flatMap(
                n ->
                    IntStream.range(0, topic.partitionCount())
                        .mapToObj(partition -> record(topic, partition, n)))
            .toList());
  }

  public static ProducerRecord<byte[], byte[]> record(TestTopic topic, int partition, int n) {
    String value =
        "{\"id\":%d,\"region\":\"%s\",\"card\":\"secret-%d\"}"
            .formatted(n, n % 10 == 0 ? "EU" : "US", n);
    return new ProducerRecord<>(
        topic.name(),
        partition,
        (long) n,
        ("secret-key-" + n).getBytes(UTF_8),
        value.getBytes(UTF_8),
        List.of(new RecordHeader("trace", ("secret-trace-" + n).getBytes(UTF_8))));
  }

  /** Adds a filtered topic to the config, and returns its name. */
  public static String filter(TestThaw thaw, TestTopic source, String suffix, String keys) {
    String name = source.name() + "-" + suffix;
    thaw.entry("name: %s, source: topic, from: %s, %s".formatted(name, source.name(), keys));
    return name;
  }

  public static List<SeenRecord> fromEu(List<SeenRecord> all) {
    return all.stream()
        .filter(record -> Utils.utf8(record.value()).contains("EU"))
        .sorted(Comparator.comparingInt(SeenRecord::partition))
        .toList();
  }
}
