package dev.thaw.integration.filter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.TestTopic;
import java.math.BigInteger;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.TableProperties;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/**
 * How much of a table a search reads. It goes through {@code thaw read}, whose caches are empty.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class PruningTest {
  private static final int FILES = 4;
  private static final int ROWS = 80_000;

  private TestThaw thaw;
  private TestTopic topic;
  private long tableBytes;
  private long keyBytes;

  @BeforeAll
  void archive(@TempDir Path folder) {
    KafkaCluster kafka = KafkaCluster.shared();
    topic = Sales.topic(kafka, 1);
    thaw = new TestThaw(folder, kafka.bootstrap()).topic(topic, Sales.ARCHIVED).archive();
    thaw.table(topic)
        .updateProperties()
        .set(TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, String.valueOf(1 << 20))
        .set(TableProperties.PARQUET_PAGE_ROW_LIMIT, "256")
        .commit();
    Random random = new Random(1);
    for (int file = 0; file < FILES; file++) {
      topic.send(
          IntStream.range(file * ROWS / FILES, (file + 1) * ROWS / FILES)
              .mapToObj(
                  n -> {
                    String value =
                        "{\"id\":%d,\"shade\":%d,\"note\":\"%s\"}"
                            .formatted(
                                n,
                                2 * random.nextInt(50),
                                new BigInteger(400, random).toString(36));
                    return new ProducerRecord<>(
                        topic.name(),
                        0,
                        1000L * n,
                        (n == 12_345 ? "wanted" : new UUID(random.nextLong(), n).toString())
                            .getBytes(UTF_8),
                        value.getBytes(UTF_8));
                  })
              .toList());
      thaw.archive();
    }
    thaw.table(topic)
        .newScan()
        .includeColumnStats()
        .planFiles()
        .forEach(
            task -> {
              tableBytes += task.file().fileSizeInBytes();
              keyBytes += task.file().columnSizes().get(8);
            });
  }

  @Test
  void aKeyIsFoundByBloomFiltersWithoutReadingItsColumn() {
    List<String> byScanning = read("--where", "kafka_key like '%wanted'");
    long withWholeColumn = thaw.faults.dataBytes();

    assertThat(read("--key", "wanted"))
        .isEqualTo(byScanning)
        .singleElement()
        .asString()
        .startsWith("{\"id\":12345,");
    assertThat(thaw.faults.dataBytes()).isLessThan(withWholeColumn - keyBytes / 2);
  }

  @Test
  void aRangeOfARisingColumnOrOfTimeOpensOneFileAndReadsFewOfItsPages() {
    for (List<String> options :
        List.of(
            List.of("--where", "id between 30000 and 30099"),
            List.of(
                "--where",
                "kafka_timestamp between '1970-01-01 08:20:00' and '1970-01-01 08:21:39'"))) {
      assertThat(read(options.toArray(String[]::new))).hasSize(100);
      assertThat(Set.copyOf(thaw.faults.opened(".parquet"))).as("%s", options).hasSize(1);
      assertThat(thaw.faults.dataBytes()).as("%s", options).isLessThan(tableBytes / 20);
    }
  }

  @Test
  void valuesAreNotReadWhereTheConditionsColumnHasNoMatch() {
    assertThat(read("--where", "shade = 51")).isEmpty();
    assertThat(thaw.faults.dataBytes()).isPositive().isLessThan(tableBytes / 10);
  }

  @Test
  void aConditionBeyondEveryFilesBoundsOpensNone() {
    assertThat(read("--where", "shade > 100 or id < 0")).isEmpty();
    assertThat(thaw.faults.opened(".parquet")).isEmpty();
  }

  private List<String> read(String... options) {
    thaw.faults.resetCounts();
    TestThaw.Ran ran =
        thaw.run(
            Stream.concat(Stream.of("read", topic.name()), Stream.of(options))
                .toArray(String[]::new));
    assertThat(ran.exitCode()).as(ran.output()).isZero();
    return ran.output().lines().filter(line -> line.startsWith("{")).toList();
  }
}
