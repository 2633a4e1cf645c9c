package dev.thaw.storage.replay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.storage.TestTable;
import dev.thaw.storage.record.BatchBuffers;
import dev.thaw.storage.record.BatchCodec;
import dev.thaw.storage.record.BatchStyle;
import dev.thaw.storage.replay.settings.ReadOptions;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.testkit.SeededRecords;
import dev.thaw.testkit.SeenRecord;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.types.Types;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** One suite that every way of storing the same records passes, whichever reader it takes. */
class ReaderSuiteTest {
  private static final Map<String, String> SMALL_PARTS =
      Map.of(
          TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES,
          "400000",
          TableProperties.PARQUET_PAGE_ROW_LIMIT,
          "500");

  @TestInstance(TestInstance.Lifecycle.PER_CLASS)
  abstract static class Suite {
    final SeededRecords seeded = new SeededRecords(42);
    final Random random = seeded.random();
    final List<SeenRecord> records = seeded.partition(0, 12_000);
    final long end = records.get(records.size() - 1).offset() + 1;
    TestTable table;
    private ReplayService history;
    private ReplaySnapshot view;

    /** Stores the records, and removes from the list those that are no longer in the table. */
    abstract void store() throws IOException;

    @BeforeAll
    void open(@TempDir Path folder) throws IOException {
      table = new TestTable(folder, SMALL_PARTS);
      store();
      // So little memory that sorted copies spill, and the cache turns over.
      history = table.history(8 << 20, 1 << 30);
      view = TestTable.view(history);
    }

    @AfterAll
    void everyBufferIsGivenBack() {
      history.close();
      await().until(() -> history.memoryUsed() == 0);
    }

    @Test
    void replaysEveryRecordOnceAndInOrder() {
      assertThat(TestTable.replay(view, 0, end, 1 << 20)).isEqualTo(records);
    }

    @Test
    void readsAnyRangeUnderAnyLimit() {
      for (int i = 0; i < 25; i++) {
        int first = random.nextInt(records.size());
        long from = records.get(first).offset() + random.nextInt(2);
        long to =
            records.get(Math.min(records.size() - 1, first + random.nextInt(1500))).offset() + 2;
        assertThat(TestTable.replay(view, from, to, 1 + random.nextInt(200_000)))
            .isEqualTo(
                records.stream()
                    .filter(record -> record.offset() >= from && record.offset() < to)
                    .toList());
      }
    }

    @ParameterizedTest
    @EnumSource(BatchCodec.class)
    void everyCodecGivesTheSameRecordsInBatchesThatFitTheLimit(BatchCodec codec) {
      int limit = 16 << (10 + random.nextInt(7));
      ReadOptions options =
          new ReadOptions(limit, BatchStyle.fitting(codec, limit), random.nextInt(2) * 500);
      List<SeenRecord> read = new ArrayList<>();
      long position = 0;
      while (position < end) {
        ColdBatches slice = view.read(0, position, end, options).join();
        long from = position;
        assertThat(slice.batches().readableBytes()).isLessThanOrEqualTo(limit);
        for (RecordBatch batch :
            MemoryRecords.readableRecords(slice.batches().nioBuffer()).batches()) {
          assertThat(batch.compressionType().name)
              .isEqualTo(batch.isControlBatch() ? "none" : codec.toString());
        }
        SeenRecord.parse(0, slice.batches().nioBuffer()).stream()
            .filter(record -> record.offset() >= from)
            .forEach(read::add);
        slice.batches().release();
        position = slice.nextOffset();
      }
      assertThat(read).isEqualTo(records);
    }

    @Test
    void keepsToTheByteLimitButForTheFirstBatch() {
      for (int limit : new int[] {1, 100_000, 300_000}) {
        ColdBatches slice = view.read(0, 0, end, limit).join();
        int firstBatch = BatchBuffers.size(slice.batches(), 0);
        assertThat(slice.batches().readableBytes())
            .isBetween(firstBatch, Math.max(limit, firstBatch));
        slice.batches().release();
      }
    }

    @Test
    void batchesHaveTheTrueEpochAndNoProducer() {
      ColdBatches slice = view.read(0, 2000, records.get(2500).offset() + 1, 1 << 20).join();
      assertThat(MemoryRecords.readableRecords(slice.batches().nioBuffer()).batches())
          .isNotEmpty()
          .allSatisfy(
              batch -> {
                assertThat(batch.hasProducerId()).isFalse();
                batch.forEach(
                    record ->
                        assertThat(batch.partitionLeaderEpoch())
                            .isEqualTo(TestTable.epoch(record.offset())));
              });
      slice.batches().release();
    }

    @Test
    void findsTheLowestOffsetAtOrAfterATime() {
      for (int i = 0; i < 25; i++) {
        SeenRecord near = records.get(random.nextInt(records.size()));
        long time = Math.max(0, near.timestamp()) | random.nextInt(2);
        long from = Math.max(0, near.offset() - random.nextInt(3000));
        assertThat(view.offsetForTime(0, time, from, end).join().map(OffsetAndTimestamp::offset))
            .isEqualTo(
                records.stream()
                    .filter(record -> record.offset() >= from && record.timestamp() >= time)
                    .findFirst()
                    .map(SeenRecord::offset));
      }
    }

    @Test
    void findsTheFirstRecordWithTheGreatestTimestamp() {
      for (long to : new long[] {40, 3000, end}) {
        List<SeenRecord> range = records.stream().filter(record -> record.offset() < to).toList();
        long greatest = range.stream().mapToLong(SeenRecord::timestamp).max().orElseThrow();
        SeenRecord first =
            range.stream()
                .filter(record -> record.timestamp() == greatest)
                .findFirst()
                .orElseThrow();
        assertThat(view.maxTimestamp(0, 0, to).join())
            .contains(
                new OffsetAndTimestamp(first.offset(), greatest, TestTable.epoch(first.offset())));
      }
    }
  }

  @Nested
  class SortedFiles extends Suite {
    @Override
    void store() {
      table.append(records.subList(7000, records.size()));
      table.append(records.subList(0, 6990));
      table.append(records.subList(6990, 7000));
    }
  }

  @Nested
  class OverlappingFilesWithRepeats extends Suite {
    @Override
    void store() {
      for (int file = 0; file < 3; file++) {
        int share = file;
        table.append(
            records.stream()
                .filter(record -> record.offset() % 3 == share || record.offset() % 50 == 0)
                .toList());
      }
    }
  }

  @Nested
  class OneShuffledFile extends Suite {
    @Override
    void store() {
      List<SeenRecord> shuffled = new ArrayList<>(records);
      shuffled.addAll(records.subList(100, 200));
      Collections.shuffle(shuffled, random);
      table.append(shuffled);
    }
  }

  @Nested
  class WithDeleteFiles extends Suite {
    @Override
    void store() throws IOException {
      DataFile file = table.append(records);
      List<Long> positions =
          LongStream.range(0, records.size())
              .filter(i -> i % 9 == 0 || (i > 5000 && i < 9000))
              .boxed()
              .toList();
      List<Long> offsets =
          List.of(records.get(1).offset(), records.get(records.size() - 1).offset());
      TestTable.deletePositions(table.table, file, positions);
      TestTable.deleteOffsets(table.table, offsets);
      Set<Long> gone = new HashSet<>(offsets);
      positions.forEach(position -> gone.add(records.get(position.intValue()).offset()));
      records.removeIf(record -> gone.contains(record.offset()));
    }
  }

  @Nested
  class WithPositionDeletes extends Suite {
    @Override
    void store() throws IOException {
      DataFile file = table.append(records);
      LongPredicate isDeleted = row -> row % 9 == 0 || (row > 5000 && row < 9000) || row > 11_400;
      for (int half = 0; half < 2; half++) {
        long parity = half;
        TestTable.deletePositions(
            table.table,
            file,
            LongStream.range(0, records.size())
                .filter(isDeleted.and(row -> row % 2 == parity))
                .boxed()
                .toList());
      }
      List<SeenRecord> left =
          IntStream.range(0, records.size())
              .filter(row -> !isDeleted.test(row))
              .mapToObj(records::get)
              .toList();
      records.clear();
      records.addAll(left);
    }
  }

  @Nested
  class PartitionsMixedInOneFile extends Suite {
    @Override
    void store() throws IOException {
      table.append(records);
      table.append(seeded.partition(1, 3000));
      TestTable.compact(table.table, FileFormat.PARQUET);
    }
  }

  @Nested
  class RenamedColumnsWithoutStatistics extends Suite {
    @Override
    void store() {
      table
          .table
          .updateProperties()
          .set(TableProperties.METRICS_MODE_COLUMN_CONF_PREFIX + ThawLayout.OFFSET, "none")
          .commit();
      table.append(records.subList(0, 5000));
      table
          .table
          .updateSchema()
          .renameColumn(ThawLayout.VALUE, "payload")
          .moveFirst(ThawLayout.KEY)
          .commit();
      table.table.updateSchema().addColumn(ThawLayout.VALUE, Types.StringType.get()).commit();
      table.append(records.subList(5000, records.size()));
    }
  }

  @Nested
  class AvroFile extends Suite {
    @Override
    void store() throws IOException {
      table.append(records);
      TestTable.rewrite(table.table, FileFormat.AVRO, row -> true, false);
    }
  }
}
