package dev.thaw.storage.replay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.github.luben.zstd.Zstd;
import dev.thaw.storage.TestTable;
import dev.thaw.storage.record.BatchBuffers;
import dev.thaw.storage.record.BatchCodec;
import dev.thaw.storage.record.BatchStyle;
import dev.thaw.storage.replay.settings.ReadOptions;
import dev.thaw.storage.replay.settings.ReplaySettings;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SeededRecords;
import dev.thaw.testkit.SeenRecord;
import io.netty.buffer.ByteBufUtil;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.TableProperties;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.assertj.core.data.Percentage;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What reads cost, and how they fail. Requests and bytes are counted, never time. */
class ReplayServiceTest {
  private static final int RECORDS = 60_000;

  @TempDir Path folder;
  private TestTable table;
  private ReplayService history;

  @BeforeEach
  void open() {
    table = new TestTable(folder, Map.of());
    history = table.history();
  }

  @AfterEach
  void everyBufferIsGivenBack() {
    history.close();
    await().until(() -> history.memoryUsed() == 0);
  }

  @Test
  void aSeekReadsAFewPagesAndAWarmOneNothing() {
    DataFile file = table.append(dense(0, RECORDS));
    ReplaySnapshot view = TestTable.view(history);

    assertThat(firstOffsetRead(view, 50_000)).isBetween(49_500L, 50_000L);
    assertThat(table.faults.dataRequests()).as("the footer, and the pages").isBetween(2L, 4L);
    assertThat(table.faults.dataBytes()).isLessThan(file.fileSizeInBytes() / 10);

    table.faults.resetCounts();
    firstOffsetRead(view, 50_000);
    assertThat(table.faults.dataRequests()).isZero();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void eachServiceCountsItsOwnReadsThroughEitherReader(boolean tuned) {
    table.append(dense(0, 1000));
    if (!tuned) {
      TestTable.deleteOffsets(table.table, List.of(5L));
    }
    try (ReplayService other = table.history()) {
      table.faults.resetCounts();
      TestTable.replay(TestTable.view(history), 0, 1000, 1 << 20);

      assertThat(history.counts().storageRequests()).isPositive();
      assertThat(history.counts().storageBytes())
          .isCloseTo(table.faults.dataBytes(), Percentage.withPercentage(5));
      assertThat(other.counts()).isEqualTo(new ReadCounts(0, 0, 0, 0));
    }
  }

  @Test
  void aSeekThatWasPreparedFindsItsChunkLoadedOrOnItsWay() {
    table.append(dense(0, RECORDS));
    ReplaySnapshot view = TestTable.view(history);

    view.prefetch(0, 50_000, ReadOptions.plain(1));
    await().until(() -> table.faults.dataRequests() >= 2);

    assertThat(firstOffsetRead(view, 50_000)).isBetween(49_500L, 50_000L);
    assertThat(table.faults.dataRequests()).as("the footer, and the pages").isBetween(2L, 4L);
  }

  @Test
  void aLookUpByTimeOpensOnlyTheFileThatHasIt() {
    IntStream.range(0, 6).forEach(i -> table.append(dense(i * 10_000L, 10_000)));

    assertThat(
            TestTable.view(history)
                .offsetForTime(0, 45_000, 0, RECORDS)
                .join()
                .map(OffsetAndTimestamp::offset))
        .contains(45_000L);

    assertThat(Set.copyOf(table.faults.opened(".parquet"))).hasSize(1);
    assertThat(table.faults.dataRequests()).isBetween(2L, 4L);
  }

  @Test
  void eightReplaysReadTheFileAboutOnceInLargePieces() {
    DataFile file = table.append(dense(0, RECORDS));
    ReplaySnapshot view = TestTable.view(history);

    List<CompletableFuture<Integer>> replays =
        Stream.generate(
                () ->
                    CompletableFuture.supplyAsync(
                        () -> TestTable.replay(view, 0, RECORDS, 1 << 20).size(),
                        task -> new Thread(task).start()))
            .limit(8)
            .toList();

    assertThat(replays).extracting(CompletableFuture::join).containsOnly(RECORDS);
    assertThat(table.faults.dataBytes()).isLessThan(file.fileSizeInBytes() * 13 / 10);
    assertThat(table.faults.dataRequests()).as("for about 30 chunks of 3 columns").isLessThan(40);
  }

  @Test
  void readersThatTrailAnotherNeedNoStorageOnceTheCacheIsFullEither() {
    int records = RECORDS * 3;
    DataFile file = table.append(dense(0, records));
    history.close();
    history = table.history(2 * ReplaySettings.MIN_MEMORY, 0);
    ReplaySnapshot view = TestTable.view(history);

    long[] positions = new long[8];
    for (int step = 0; positions[7] < records; step++) {
      for (int reader = 0; reader < positions.length && reader <= step; reader++) {
        if (positions[reader] < records) {
          ColdBatches slice = view.read(0, positions[reader], records, 1 << 20).join();
          slice.batches().release();
          positions[reader] = slice.nextOffset();
        }
      }
    }

    assertThat(table.faults.dataBytes()).isLessThan(file.fileSizeInBytes() * 12 / 10);
  }

  @Test
  void aReplayTakesOneRequestForEachRowGroupThoughItDecodesLessAtATime() {
    DataFile file = table.append(dense(0, RECORDS));

    assertThat(TestTable.replay(TestTable.view(history), 0, RECORDS, 100_000)).hasSize(RECORDS);

    assertThat(file.splitOffsets()).hasSizeGreaterThan(2);
    assertThat(table.faults.dataRequests())
        .as("and one for the footer")
        .isEqualTo(file.splitOffsets().size() + 1);
    assertThat(table.faults.dataBytes()).isLessThan(file.fileSizeInBytes() * 105 / 100);
  }

  @Test
  void pagesThatCouldNotBeFetchedAheadAreFetchedAgain() {
    table.append(dense(0, RECORDS));
    ReplaySnapshot view = TestTable.view(history);
    firstOffsetRead(view, RECORDS - 1);
    table.faults.fail(".parquet");
    assertThatThrownBy(() -> firstOffsetRead(view, 0)).hasMessageContaining(".parquet");

    table.faults.heal();
    assertThat(TestTable.replay(view, 0, RECORDS, 1 << 20)).hasSize(RECORDS);
  }

  @Test
  void shuffledOffsetsWithoutAGapAreNotTakenToCountUp() {
    List<SeenRecord> records = dense(0, 100);
    List<SeenRecord> swapped = new ArrayList<>(records);
    Collections.swap(swapped, 40, 60);
    table.append(swapped);

    assertThat(TestTable.replay(TestTable.view(history), 0, 100, 1 << 20)).isEqualTo(records);
  }

  @Test
  void aSequentialReaderFindsItsNextChunksLoaded() {
    DataFile file = table.append(dense(0, RECORDS));
    ReplaySnapshot view = TestTable.view(history);
    long position = 2048;
    for (int read = 0; read < 5; read++) {
      ColdBatches slice = view.read(0, position, RECORDS, 1).join();
      slice.batches().release();
      position = slice.nextOffset();
    }
    assertThat(position).as("within the second chunk").isLessThan(4096);
    await().until(() -> table.faults.dataBytes() > file.fileSizeInBytes() / 8);
  }

  @Test
  void aLargeReplysSuccessorIsLoadedBeforeItIsAskedFor() {
    int records = 2 * RECORDS;
    table.append(dense(0, records));
    ReplaySnapshot view = TestTable.view(history);
    int reply = 6 << 20;
    ColdBatches first = view.read(0, 0, records, reply).join();
    first.batches().release();
    view.read(0, first.nextOffset(), records, reply).join().batches().release();

    long twoReplies = 2L * reply / 220;
    await().until(() -> history.memoryUsed() > 2L * reply);
    long misses = history.counts().cacheMisses();
    firstOffsetRead(view, first.nextOffset() + twoReplies * 9 / 10);

    assertThat(history.counts().cacheMisses()).isEqualTo(misses);
  }

  @Test
  void aCommitCostsOnlyItsOwnManifestAndLeavesTheCacheWarm() {
    IntStream.range(0, 5).forEach(i -> table.append(dense(i * 10L, 10)));
    TestTable.replay(TestTable.view(history), 0, 50, 1 << 20);
    table.append(dense(50, 10));
    table.faults.resetCounts();

    ReplaySnapshot view = TestTable.view(history);
    assertThat(TestTable.replay(view, 0, 50, 1 << 20)).hasSize(50);

    assertThat(table.faults.opened(".avro")).as("the manifest list and one manifest").hasSize(2);
    assertThat(table.faults.dataRequests()).isZero();
  }

  @Test
  void aDeletedRowIsGoneAtTheNextRefresh() throws IOException {
    DataFile file = table.append(dense(0, 4));
    assertThat(TestTable.replay(TestTable.view(history), 0, 4, 1 << 20)).hasSize(4);

    TestTable.deletePositions(table.table, file, List.of(2L));
    assertThat(SeenRecord.offsets(TestTable.replay(TestTable.view(history), 0, 4, 1 << 20)))
        .containsExactly(0L, 1L, 3L);

    table.append(dense(4, 1));
    assertThat(SeenRecord.offsets(TestTable.replay(TestTable.view(history), 0, 5, 1 << 20)))
        .containsExactly(0L, 1L, 3L, 4L);
  }

  @ParameterizedTest
  @CsvSource({"2, added-position-delete-files", "3, added-dvs"})
  void oneDeletedRowLeavesASeekAsCheapAsItWas(String version, String deletes) {
    table.table.updateProperties().set(TableProperties.FORMAT_VERSION, version).commit();
    DataFile file = table.append(dense(0, RECORDS));
    new LakeTable(table.table).deletePosition(file, 50_000);
    assertThat(table.table.currentSnapshot().summary()).containsEntry(deletes, "1");
    ReplaySnapshot view = TestTable.view(history);

    assertThat(SeenRecord.offsets(TestTable.replay(view, 49_999, 50_002, 1 << 20)))
        .containsExactly(49_999L, 50_001L);
    assertThat(table.faults.dataBytes()).isLessThan(file.fileSizeInBytes() / 10);
  }

  @Test
  void aChunkIsCompressedOnceAndItsZstdFramesSayTheirSize() {
    table.append(dense(0, 1000));
    ReplaySnapshot view = TestTable.view(history);
    ReadOptions zstd = new ReadOptions(1 << 20, BatchStyle.fitting(BatchCodec.ZSTD, 1 << 20), 0);

    ColdBatches first = view.read(0, 0, 1000, zstd).join();
    long held = history.memoryUsed();
    ColdBatches second = view.read(0, 0, 1000, zstd).join();

    assertThat(history.memoryUsed())
        .as("the second reader shares the bytes")
        .isLessThanOrEqualTo(held);
    assertThat(history.counts().cacheMisses()).isOne();
    int header = 61;
    assertThat(Zstd.getFrameContentSize(ByteBufUtil.getBytes(first.batches(), header, 32)))
        .isGreaterThan(200_000);
    first.batches().release();
    second.batches().release();
  }

  @Test
  void tablesThatNobodyReadsAreRefreshedInTurnAndYetServeNoDeletedRow() throws IOException {
    DataFile file = table.append(dense(0, 4));
    List<TableLoader> loaders =
        IntStream.range(0, 20)
            .mapToObj(
                i ->
                    new TableBinding(
                        "topic-" + i, TestTable.ID, TestTable.SOURCE.settings(), Optional.empty()))
            .map(history::track)
            .toList();
    loaders.forEach(loader -> loader.refresh().join());
    history.refreshTables();
    List<TableLoader> resting = loaders.stream().filter(TableLoader::isResting).toList();
    assertThat(resting).hasSize(4);
    TestTable.deletePositions(table.table, file, List.of(2L));
    TableLoader woken = resting.get(0);

    Runnable release = table.faults.stall(".metadata.json");
    try {
      assertThat(woken.current()).isEmpty();
    } finally {
      release.run();
    }

    await().until(() -> woken.current().isPresent());
    assertThat(SeenRecord.offsets(TestTable.replay(woken.current().orElseThrow(), 0, 4, 1 << 20)))
        .containsExactly(0L, 1L, 3L);
    Optional<ReplaySnapshot> old = resting.get(3).lastLoaded();
    history.refreshTables();
    await().until(() -> !resting.get(3).lastLoaded().equals(old));
  }

  @Test
  void whoeverWaitsForATableToWakeGetsASnapshotEvenIfTheCatalogStalls() {
    table.append(dense(0, 4));
    TableLoader loader = history.track(TestTable.SOURCE);
    loader.refresh().join();
    table.append(dense(4, 1));
    loader.rest();

    Runnable release = table.faults.stall(".metadata.json");
    try {
      assertThat(loader.firstLoad().join()).as("the load has ended").isFalse();
      assertThat(loader.current()).isPresent();
      assertThat(loader.mayBeStale()).isTrue();
    } finally {
      release.run();
    }
  }

  @Test
  void aTurnGivesTheChunksBeforeADamagedOne() throws IOException {
    DataFile file = table.append(dense(0, 4000));
    byte[] bytes = Files.readAllBytes(TestTable.path(file));
    bytes[bytes.length * 3 / 4] ^= 1;
    Files.write(TestTable.path(file), bytes);
    ReplaySnapshot view = TestTable.view(history);
    ReadOptions turn = new ReadOptions(1 << 20, BatchStyle.PLAIN, 1000);

    ColdBatches first = view.read(0, 0, 4000, turn).join();
    first.batches().release();

    assertThat(first.nextOffset()).isEqualTo(2048);
    assertThatThrownBy(() -> view.read(0, 2048, 4000, turn).join())
        .hasMessageContaining(file.location());
  }

  @Test
  void aFailureIsNotCached() {
    table.append(dense(0, 10));
    ReplaySnapshot view = TestTable.view(history);
    table.faults.fail(".parquet");
    assertThatThrownBy(() -> firstOffsetRead(view, 0)).hasMessageContaining(".parquet");

    table.faults.heal();
    assertThat(firstOffsetRead(view, 0)).isZero();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFlippedBitIsAnErrorThatNamesTheFile(boolean genericReader) throws IOException {
    DataFile file = table.append(dense(0, 1000));
    if (genericReader) {
      TestTable.deleteOffsets(table.table, List.of(0L));
    }
    byte[] bytes = Files.readAllBytes(TestTable.path(file));
    bytes[bytes.length / 2] ^= 1;
    Files.write(TestTable.path(file), bytes);

    assertThatThrownBy(() -> firstOffsetRead(TestTable.view(history), 500))
        .hasMessageContaining(file.location())
        .hasRootCauseMessage("a page fails its checksum");
  }

  @Test
  void aGapAtTheEndIsCrossedWithoutAnEmptyBatchWhereThatCanBeDone() {
    table.append(dense(5, 2));
    ReplaySnapshot view = TestTable.view(history);

    assertThat(batches(view, 2, 10)).containsExactly("5-9 with 2 records");
    assertThat(batches(view, 7, 10)).containsExactly("5-9 with 2 records");
    assertThat(batches(view, 0, 4)).containsExactly("3-3 with 0 records");
    assertThat(batches(view, 7, 1L << 40))
        .containsExactly("1099511627775-1099511627775 with 0 records");
  }

  @Test
  void memoryStaysWithinTheBudgetAndLeasesCount() {
    table.append(dense(0, RECORDS * 2));
    history.close();
    history = table.history(ReplaySettings.MIN_MEMORY, 0);
    ReplaySnapshot view = TestTable.view(history);

    ColdBatches stalled = view.read(0, 0, RECORDS, 1).join();
    long position = stalled.nextOffset();
    while (position < RECORDS * 2) {
      ColdBatches slice = view.read(0, position, RECORDS * 2, 1 << 20).join();
      assertThat(history.memoryUsed()).isLessThanOrEqualTo(ReplaySettings.MIN_MEMORY);
      slice.batches().release();
      position = slice.nextOffset();
    }
    history.close();

    await().until(() -> history.memoryUsed() < 1 << 20);
    assertThat(history.memoryUsed()).as("the stalled reader's chunk").isGreaterThan(200_000);
    stalled.batches().release();
  }

  @Test
  void anUnsortedFileIsReadOnceAndItsSpillIsBounded() {
    List<SeenRecord> records = new ArrayList<>(dense(0, 30_000));
    Collections.shuffle(records, new Random(3));
    DataFile file = table.append(records);

    try (ReplayService noRoom = table.history(ReplaySettings.MIN_MEMORY, 1 << 20)) {
      assertThatThrownBy(() -> firstOffsetRead(TestTable.view(noRoom), 0))
          .rootCause()
          .hasMessageContaining("replay.spill-limit");
    }
    table.faults.resetCounts();
    try (ReplayService small = table.history(ReplaySettings.MIN_MEMORY, 1 << 30)) {
      assertThat(TestTable.replay(TestTable.view(small), 0, 30_000, 100_000)).hasSize(30_000);
    }
    assertThat(table.faults.dataBytes())
        .as("once for checksums, once for rows")
        .isLessThan(file.fileSizeInBytes() * 3);
  }

  @Test
  void aRefreshSeesWhatWasCommittedBeforeItWasAskedFor() {
    Runnable release = table.faults.stall(".metadata.json");
    TableLoader loader = history.track(TestTable.SOURCE);
    await().until(() -> !table.faults.opened(".metadata.json").isEmpty());
    table.append(dense(0, 3));

    CompletableFuture<Optional<ReplaySnapshot>> refreshed = loader.refresh();
    release.run();

    assertThat(TestTable.replay(refreshed.join().orElseThrow(), 0, 3, 1000)).hasSize(3);
  }

  private static List<String> batches(ReplaySnapshot view, long from, long end) {
    ColdBatches slice = view.read(0, from, end, 1 << 20).join();
    List<String> batches = new ArrayList<>();
    for (RecordBatch batch : MemoryRecords.readableRecords(slice.batches().nioBuffer()).batches()) {
      batch.ensureValid();
      batches.add(
          "%d-%d with %d records"
              .formatted(batch.baseOffset(), batch.lastOffset(), batch.countOrNull()));
    }
    slice.batches().release();
    return batches;
  }

  private static long firstOffsetRead(ReplaySnapshot view, long offset) {
    ColdBatches slice = view.read(0, offset, Long.MAX_VALUE, 1).join();
    long first = BatchBuffers.baseOffset(slice.batches(), 0);
    slice.batches().release();
    return first;
  }

  /** Incompressible 200-byte records, whose timestamp is their offset. */
  private static List<SeenRecord> dense(long first, int count) {
    SeededRecords seeded = new SeededRecords(first);
    return LongStream.range(first, first + count)
        .mapToObj(
            offset ->
                new SeenRecord(
                    0,
                    offset,
                    offset,
                    TimestampType.CREATE_TIME,
                    null,
                    ByteBuffer.wrap(seeded.bytes(200)),
                    List.<Header>of()))
        .toList();
  }
}
