package dev.thaw.storage.archive.repair;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.storage.ArchiveFixture;
import dev.thaw.storage.TestTable;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.record.Range;
import dev.thaw.testkit.SeenRecord;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class DamagedFileRemovalTest extends ArchiveFixture {
  private TopicReader reader;

  @BeforeEach
  void openReader() {
    reader = archiver(real).newReader();
  }

  @AfterEach
  void closeReader() {
    reader.close();
  }

  @Test
  void whatKafkaStillHasIsCopiedAgainAndOnlyTheRestIsAHole() throws IOException {
    archiveFiles(10);
    List<SeenRecord> records = topic.read();
    topic.deleteBefore(2);
    Files.write(TestTable.path(firstFile()), new byte[0]);
    DamagedFileRemoval writeOff = writeOff(firstFile());

    assertThat(writeOff.preview()).containsExactly(loss(new Range(2, 10), new Range(0, 2)));
    assertThat(table().snapshots()).hasSize(1);

    topic.deleteBefore(4);
    assertThat(writeOff.commit()).containsExactly(loss(new Range(4, 10), new Range(0, 4)));
    assertThat(table().snapshots()).hasSize(2);
    assertThat(archive(TRIM).trimmed()).isEqualTo(6);
    assertThat(coverage().holes()).containsExactly(new Range(0, 4));
    assertThat(replay()).isEqualTo(records.subList(4, 10));
  }

  @Test
  void aSoundFileAnOutageAndAMissingVolumeAreNoDamage() throws IOException {
    archiveFiles(3, 3);
    DataFile first = firstFile();
    DataFile second = files().get(1).file();
    assertThatThrownBy(() -> writeOff(first)).hasMessageEndingWith("reads whole");

    faults.fail(".parquet");
    assertThatThrownBy(() -> writeOff(first)).hasMessageContaining("storage may be at fault");
    faults.heal();

    Path data = TestTable.path(first).getParent();
    Files.move(data, folder.resolve("away"));
    assertThatThrownBy(() -> writeOff(first, second)).cause().hasMessageContaining("its folder");

    Files.createDirectory(data);
    assertThatThrownBy(() -> writeOff(first)).cause().hasMessageContaining(second.location());
    assertThat(writeOff(first, second).damage()).hasSize(2);
  }

  @Test
  void itLandsOnceBesideAnArchiverAndLosesToAnotherOperator() throws IOException {
    archiveFiles(3, 3);
    topic.deleteBefore(2);
    DataFile file = firstFile();
    Files.delete(TestTable.path(file));
    DamagedFileRemoval one = writeOff(file);
    DamagedFileRemoval other = writeOff(file);
    topic.append(2);
    catalog.aroundNextCommit(
        commit -> {
          archiveWith(real, KEEP.withoutMaintenance());
          commit.run();
        });
    catalog.aroundNextCommit(
        commit -> {
          commit.run();
          throw new CommitStateUnknownException(new IOException("the reply was lost"));
        });

    one.commit();

    assertThatThrownBy(other::commit).hasMessageContaining("another commit");
    assertThat(offsets()).isEqualTo(range(2, 8));
    assertThat(coverage().end()).isEqualTo(8);
    assertThat(coverage().holes()).containsExactly(new Range(0, 2));
  }

  @Test
  void anArchiverThatBeganEarlierDoesNotUndoTheHole() throws IOException {
    archiveFiles(3, 3);
    topic.deleteBefore(6).append(2);
    DataFile file = firstFile();
    Files.delete(TestTable.path(file));
    catalog.aroundNextCommit(
        commit -> {
          writeOff(file).commit();
          commit.run();
        });

    assertThat(archive(TRIM).faults()).isEmpty();

    assertThat(offsets()).isEqualTo(range(3, 8));
    assertThat(coverage().holes()).containsExactly(new Range(0, 3));
  }

  @Test
  void rowsOfOtherFilesAreNeitherInTheHoleNorCopiedTwice() throws IOException {
    archiveFiles(8);
    List<SeenRecord> records = topic.read();
    DataFile whole = firstFile();
    DataFile odd = rewritten(records, 1);
    DataFile even = rewritten(records, 0);
    table().newRewrite().deleteFile(whole).addFile(odd).addFile(even).commit();
    TestTable.deletePositions(table(), even, List.of(3L));
    topic.deleteBefore(4);
    Files.delete(TestTable.path(odd));

    byte[] sound = Files.readAllBytes(TestTable.path(even));
    Files.write(TestTable.path(even), new byte[sound.length]);
    assertThatThrownBy(() -> writeOff(odd)).hasMessageContaining("a second --file");
    Files.write(TestTable.path(even), sound);
    writeOff(odd).commit();

    assertThat(coverage().holes()).containsExactly(new Range(1, 2), new Range(3, 4));
    assertThat(offsets()).containsExactly(0L, 2L, 4L, 5L, 7L);
  }

  @Test
  void aFileOfSeveralPartitionsMakesAHoleInEach() throws IOException {
    topic = kafka.newTopic("mixed", 2);
    archiveFiles(4);
    TestTable.compact(table(), FileFormat.PARQUET);
    DataFile mixed = firstFile();
    topic.deleteBefore(3);
    Files.delete(TestTable.path(mixed));

    assertThat(writeOff(mixed).commit())
        .containsExactly(
            loss(new Range(3, 4), new Range(0, 3)),
            new PartitionLoss(1, List.of(new Range(0, 4)), List.of(), 0));
    assertThat(List.of(offsets(0), offsets(1))).containsExactly(range(3, 4), range(0, 4));
  }

  @Test
  void theLastFileIsNotMissedAgainOnceTheHistoryHasExpired() throws IOException {
    archiveFiles(3, 3);
    topic.deleteBefore(6);
    DataFile last = files().get(1).file();
    Files.delete(TestTable.path(last));
    writeOff(last).commit();

    table().newAppend().commit();
    TestTable.expireHistory(table());

    assertThat(coverage().unverified()).isEmpty();
    assertThat(coverage().holes()).containsExactly(new Range(3, 6));
  }

  private void archiveFiles(int... sizes) {
    for (int size : sizes) {
      topic.append(size);
      archive(KEEP.withoutMaintenance());
    }
  }

  private DataFile rewritten(List<SeenRecord> records, int parity) {
    return TestTable.write(
        table(), records.stream().filter(record -> record.offset() % 2 == parity).toList());
  }

  private DamagedFileRemoval writeOff(DataFile... files) {
    return new DamagedFileRemoval(
        archiver(catalog),
        KEEP.of(topic),
        reader,
        Stream.of(files).map(DataFile::location).toList());
  }

  private static PartitionLoss loss(Range fromKafka, Range hole) {
    return new PartitionLoss(0, List.of(fromKafka), List.of(hole), hole.size());
  }
}
