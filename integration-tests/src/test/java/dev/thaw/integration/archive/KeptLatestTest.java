package dev.thaw.integration.archive;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.integration.support.Engine;
import dev.thaw.integration.support.KeptFolders;
import dev.thaw.integration.support.KeptTable;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Each folder in {@code src/test/kept-latest} has an archive and its latest rows, which every later
 * Thaw must go on with. Those folders never change. To add one, run this test with {@code
 * -Dthaw.keep=NAME}.
 */
class KeptLatestTest {
  private static final Path KEPT = Path.of("src/test/kept-latest");
  private static final String FORMATS = "json, key: json, latest: true";
  private static final TableIdentifier LATEST = TableIdentifier.of("latest", "orders");

  @TempDir Path folder;

  static Stream<Path> tables() throws IOException {
    return KeptFolders.in(KEPT, KeptLatestTest::write);
  }

  @ParameterizedTest
  @MethodSource("tables")
  void itsKeysAreFoundAgainAndItIsNotBuiltAnew(Path source) throws IOException {
    TestTopic topic = KafkaCluster.shared().newTopic("kept", 1).skip(9);
    KeptTable kept = new KeptTable(folder, topic).reading(FORMATS, "").copiedFrom(source);
    kept.with(
        LATEST, table -> table.updateProperties().set("thaw.latest-of", topic.name()).commit());
    put(topic, "{'id':1}={'v':'newest'}", "{'tags':[true,null,1.5],'id':'\\u00e9'}=");
    kept.archive("");

    kept.with(
        LATEST,
        table -> {
          assertThat(Engine.select(table, "v")).containsExactly("c", "d", "e", "f", "newest");
          assertThat(table.currentSnapshot().summary()).containsEntry("added-records", "1");
        });
  }

  private static void write(Path target) throws IOException {
    TestTopic topic = KafkaCluster.shared().create(new NewTopic("orders", 1, (short) 1));
    KeptTable kept = new KeptTable(target, topic).reading(FORMATS, "");
    put(topic, "{'id':1}={'v':'a'}", "{'id':2}={'v':'b'}", "{'id':3}={'v':'c'}");
    put(topic, "{'id':4}={'v':'d'}", "{'id':5}={'v':'e'}", "{'id':6}={'v':'f'}");
    put(topic, "{'id':'é','tags':[true,null,1.5]}={'v':'g'}");
    kept.archive("");
    put(topic, "{'id':1}={'v':'newer'}", "{'id':2}=");
    kept.archive("");
    Files.delete(kept.config("").file());
  }

  /** Each record is its key, {@code =} and its value, which is empty for a tombstone. */
  private static void put(TestTopic topic, String... records) {
    topic.send(
        Stream.of(records)
            .map(record -> record.replace('\'', '"').split("=", -1))
            .map(
                parts ->
                    new ProducerRecord<>(
                        topic.name(),
                        parts[0].getBytes(UTF_8),
                        parts[1].isEmpty() ? null : parts[1].getBytes(UTF_8)))
            .toList());
  }
}
