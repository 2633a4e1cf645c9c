package dev.thaw.perf.replay;

import dev.thaw.app.cli.Main;
import dev.thaw.perf.report.PeerComparison;
import dev.thaw.perf.report.RatioTarget;
import dev.thaw.perf.report.RunReport;
import dev.thaw.perf.rig.BenchmarkRig;
import dev.thaw.perf.rig.Workload;
import dev.thaw.storage.table.catalog.CatalogFactory;
import dev.thaw.storage.table.catalog.CatalogSettings;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.FreePorts;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.SparkRows;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.catalog.Catalog;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.record.TimestampType;

/**
 * Another writer's table, partitioned by hour and with its rows in no order, at one size and at ten
 * times that. Each is replayed through a Thaw with the same small heap.
 */
public final class ShuffledTables {
  private static final String HEAP = "-Xmx256m";
  private static final int PARTITIONS = 4;
  private static final int HOURS = 20;
  private static final int WARM_UP_READS = 3;
  private static final long HOUR = Duration.ofHours(1).toMillis();
  private static final long START = Instant.parse("2024-01-01T00:00:00Z").toEpochMilli();

  /** The checksum is a sum, so the order of partitions does not change it. */
  private record Written(String name, long count, long checksum) {}

  private final KafkaCluster kafka;
  private final Path folder;
  private final boolean scattered;

  private ShuffledTables(KafkaCluster kafka, Path folder, boolean scattered) {
    this.kafka = kafka;
    this.folder = folder;
    this.scattered = scattered;
  }

  public static void measure(BenchmarkRig rig, RunReport report) throws IOException {
    for (boolean scattered : List.of(false, true)) {
      report.add(
          "Shuffled tables, with " + HEAP,
          new ShuffledTables(rig.kafka(), rig.newFolder(), scattered)
              .measure(rig.records(), rig.rounds())
              .finding(
                  scattered
                      ? "every hour holds offsets from all over"
                      : "each hour holds its own offsets",
                  "%,.0f records/s",
                  "a tenth of the size",
                  RatioTarget.atLeast(0.8)));
    }
  }

  private PeerComparison measure(int records, int rounds) throws IOException {
    Catalog catalog = CatalogFactory.openOrCreate(CatalogSettings.embedded(folder.resolve("data")));
    int perHour = Math.max(1, records / (10 * HOURS * PARTITIONS)) * PARTITIONS;
    Written small = write(catalog, HOURS, perHour);
    Written large = write(catalog, 10 * HOURS, perHour);
    List<Written> warmUps =
        Stream.generate(() -> write(catalog, HOURS, perHour)).limit(WARM_UP_READS).toList();
    CatalogFactory.close(catalog);

    return PeerComparison.of(rounds, () -> rate(large, warmUps), () -> rate(small, warmUps));
  }

  /**
   * From the first request on, in a new process, so that the time includes finding the files'
   * offsets.
   */
  private double rate(Written topic, List<Written> warmUps) {
    int port = FreePorts.take(4);
    String proxy = "127.0.0.1:" + (port + 1);
    try {
      // A pattern's tables are not loaded until they are asked for.
      Path config =
          Files.writeString(
              folder.resolve("thaw.yaml"),
              """
              kafka: {bootstrap: "%s"}
              http: {listen: "127.0.0.1:%d"}
              proxy: {listen: "%s"}
              topics: [{pattern: "shuffled.*"}]
              """
                  .formatted(kafka.bootstrap(), port, proxy));
      try (ChildProcess thaw =
          ChildProcess.java(
              List.of(HEAP, "-XX:+ExitOnOutOfMemoryError"),
              Main.class.getName(),
              "serve",
              "--config",
              config.toString())) {
        thaw.awaitOutput("Thaw is ready");
        warmUps.forEach(warmUp -> replay(proxy, warmUp));
        return replay(proxy, topic);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static double replay(String proxy, Written topic) {
    List<TopicPartition> partitions =
        IntStream.range(0, PARTITIONS)
            .mapToObj(index -> new TopicPartition(topic.name(), index))
            .toList();
    long[] next = new long[PARTITIONS];
    long checksum = 0;
    try (Consumer<byte[], byte[]> consumer = Clients.consumer(proxy, Map.of())) {
      consumer.assign(partitions);
      partitions.forEach(partition -> consumer.seek(partition, 0));
      long start = System.nanoTime();
      while (Arrays.stream(next).sum() < topic.count) {
        ConsumerRecords<byte[], byte[]> records = consumer.poll(Duration.ofMinutes(5));
        if (records.isEmpty()) {
          throw new IllegalStateException("no records came of " + topic.name());
        }
        for (ConsumerRecord<byte[], byte[]> record : records) {
          if (record.offset() != next[record.partition()]++) {
            throw new IllegalStateException("out of order: " + record);
          }
          checksum += checksum(record.offset(), record.value());
        }
      }
      double seconds = (System.nanoTime() - start) / 1e9;
      if (checksum != topic.checksum) {
        throw new IllegalStateException("the records that were read differ from the rows");
      }
      return topic.count / seconds;
    }
  }

  /** The table, and a topic whose log starts where the table ends. */
  private Written write(Catalog catalog, int hours, int perHour) {
    TestTopic topic = kafka.newTopic("shuffled", PARTITIONS);
    System.err.printf(Locale.ROOT, "Writing %,d shuffled rows%n", (long) hours * perHour);
    LakeTable table =
        LakeTable.create(
            catalog,
            "coldset." + ThawLayout.tableName(topic.name()),
            SparkRows.SCHEMA,
            spec -> spec.hour("timestamp"),
            Map.of());
    SplittableRandom values = new SplittableRandom(hours);
    Random order = new Random(hours);
    List<Integer> ids =
        IntStream.range(0, hours * perHour)
            .boxed()
            .collect(Collectors.toCollection(ArrayList::new));
    if (scattered) {
      Collections.shuffle(ids, order);
    }
    long checksum = 0;
    AppendFiles append = table.table().newAppend();
    for (int hour = 0; hour < hours; hour++) {
      List<SeenRecord> records = new ArrayList<>();
      for (int id : ids.subList(hour * perHour, (hour + 1) * perHour)) {
        byte[] value = Workload.value(values, id);
        checksum += checksum(id / PARTITIONS, value);
        records.add(
            new SeenRecord(
                id % PARTITIONS,
                id / PARTITIONS,
                START + hour * HOUR + order.nextLong(HOUR),
                TimestampType.CREATE_TIME,
                null,
                ByteBuffer.wrap(value),
                List.of()));
      }
      Collections.shuffle(records, order);
      table.write(SparkRows.of(topic.name(), records)).forEach(append::appendFile);
    }
    append.commit();
    topic.skip(hours * perHour / PARTITIONS);
    return new Written(topic.name(), (long) hours * perHour, checksum);
  }

  private static long checksum(long offset, byte[] value) {
    CRC32C crc = new CRC32C();
    crc.update(value);
    return crc.getValue() * (offset + 1);
  }
}
