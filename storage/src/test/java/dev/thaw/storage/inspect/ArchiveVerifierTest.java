package dev.thaw.storage.inspect;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.storage.ArchiveFixture;
import dev.thaw.storage.TestTable;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.testkit.SeededRecords;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.junit.jupiter.api.Test;

class ArchiveVerifierTest extends ArchiveFixture {
  @Test
  void findsNothingInASoundArchive() {
    SeededRecords seeded = new SeededRecords(3);
    topic.send(
        range(0, 500).stream()
            .map(offset -> seeded.next(0, offset))
            .filter(record -> record.timestamp() >= 0)
            .map(record -> record.toProducerRecord(topic.name()))
            .toList());
    topic.transaction(false, "aborted").transaction(true, "kept").transaction(false, "aborted");
    int records = topic.read().size();
    archive(KEEP);
    topic.deleteBefore(10).append(3);

    assertThat(verify()).isEqualTo(new ArchiveVerifier.Result(records, records - 10, List.of()));
  }

  @Test
  void findsDuplicatesAlsoWhereKafkaHasNothingLeft() throws IOException {
    topic.append(7);
    archive(TRIM);
    Path copy = Files.copy(TestTable.path(firstFile()), folder.resolve("copy.parquet"));
    table()
        .newAppend()
        .appendFile(
            DataFiles.builder(table().spec()).copy(firstFile()).withPath(copy.toString()).build())
        .commit();

    assertThat(verify().faults())
        .containsExactly("partition 0: duplicates: offsets 0, 1, 2, 3, 4 and 2 more");
  }

  @Test
  void findsRowsThatAreMissingAlteredOrExtra() throws IOException {
    topic.append(4).transaction(false, "aborted");
    archive(KEEP);
    TestTable.rewrite(
        table(),
        FileFormat.PARQUET,
        row -> {
          switch (((Long) row.getField(ThawLayout.OFFSET)).intValue()) {
            case 0 -> row.setField(ThawLayout.VALUE, ByteBuffer.allocate(1));
            case 1 -> row.setField(ThawLayout.KEY, null);
            case 2 -> row.setField(ThawLayout.TIMESTAMP_MS, 5L);
            default -> row.setField(ThawLayout.OFFSET, 4L);
          }
          return true;
        },
        true);

    assertThat(verify().faults())
        .containsExactly(
            "partition 0: another value in the table than in Kafka: offset 0",
            "partition 0: another key in the table than in Kafka: offset 1",
            "partition 0: another timestamp in the table than in Kafka: offset 2",
            "partition 0: in Kafka but not in the table, as after a SQL delete: offset 3",
            "partition 0: in the table but not in Kafka: offset 4");
  }

  @Test
  void findsAHoleBeforeAndAfterItIsRecordedAndAMissingFile() throws IOException {
    topic.append(5);
    archive(KEEP);
    topic.append(7).deleteBefore(10);
    assertThat(verify().faults()).containsExactly("partition 0: a hole at offsets 5-9");

    archive(KEEP);
    Files.delete(TestTable.path(firstFile()));

    assertThat(verify().faults())
        .satisfiesExactly(
            hole -> assertThat(hole).endsWith("a hole at offsets 5-9"),
            file -> assertThat(file).contains("cannot read " + firstFile().location()));
  }

  private ArchiveVerifier.Result verify() {
    try (ReplayService history = history();
        TopicReader reader = archiver(real).newReader()) {
      return new ArchiveVerifier(open(real), history.track(TestTable.SOURCE), reader)
          .run((done, total) -> {});
    }
  }
}
