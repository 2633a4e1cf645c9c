package dev.thaw.storage.safety.tombstones;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.storage.ArchiveFixture;
import dev.thaw.storage.archive.commit.ArchiveTable;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.record.Range;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class LostTombstonesTest extends ArchiveFixture {
  @Test
  void theArchiverStopsWhereATombstoneHasGoneSinceItLooked() {
    topic.append(2);
    archive(KEEP);
    topic.append(2).send(List.of(topic.record(0, 1, null))).append(1);
    ArchiveTable table = open(real);
    List<Long> written = new ArrayList<>();

    try (TopicReader reader = archiver(real).newReader()) {
      LostTombstones lost =
          LostTombstones.find(
              new CompactedPartition(table.topic(), 0, table.iceberg(), files(), 2), reader);

      assertThat(lost.cross(new Range(2, 3), record -> written.add(record.offset()))).isEqualTo(3);
      assertThat(lost.isOutdated()).isFalse();
      assertThat(lost.cross(new Range(3, 6), record -> written.add(record.offset()))).isEqualTo(4);
      assertThat(lost.isOutdated()).isTrue();
    }
    assertThat(written).isEmpty();
  }
}
