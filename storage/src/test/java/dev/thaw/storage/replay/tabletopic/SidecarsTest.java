package dev.thaw.storage.replay.tabletopic;

import static dev.thaw.storage.replay.tabletopic.RowEditor.Mode.COPY_ON_WRITE;
import static dev.thaw.storage.replay.tabletopic.RowEditor.Mode.MERGE_ON_READ;
import static dev.thaw.testkit.LakeTable.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.thaw.storage.TestTable;
import dev.thaw.storage.replay.ContentsReaderFactory;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.replay.tabletopic.sidecar.DeletedRowsFile;
import dev.thaw.storage.replay.tabletopic.sidecar.DigestFile;
import dev.thaw.storage.replay.tabletopic.sidecar.SidecarFolder;
import dev.thaw.storage.table.digest.Digest;
import dev.thaw.storage.table.index.PlanStore;
import dev.thaw.storage.table.offsets.OffsetScanner;
import dev.thaw.testkit.SeenRecord;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.catalog.Namespace;
import org.junit.jupiter.api.Test;
import org.roaringbitmap.RoaringBitmap;

/** What a ledger's record of its rows costs, when it is written, and when it goes. */
class SidecarsTest extends ServedTable {
  private static final int FILES = 24;

  @Test
  void anUpdateReadsOnlyItsNewFileAndAConsumerAtTheEndNoOther() {
    createWithManyFiles();
    ReplayService replica = lake.history();
    lines(view(replica));
    for (long id = 0; id < 4; id++) {
      edit(COPY_ON_WRITE).update(withId(10 * id), row -> row.setField("n", 1));
    }
    view(replica);
    List<String> before = locations();
    edit(COPY_ON_WRITE).update(withId(55), row -> row.setField("n", 1));
    List<String> added = locations().stream().filter(file -> !before.contains(file)).toList();

    lake.faults.resetCounts();
    ReplaySnapshot view = view(replica);
    assertThat(dataFilesOpened()).isEqualTo(added);

    long end = 10 * FILES + 5;
    assertThat(SeenRecord.offsets(TestTable.replay(view, 0, end - 1, end, 1)))
        .containsExactly(end - 1);
    assertThat(dataFilesOpened()).isEqualTo(added);

    // The rewritten files have numbers on both sides of these, and are not opened for them.
    lake.faults.resetCounts();
    assertThat(TestTable.replay(view, 0, 100, 105, 1)).hasSize(5);
    assertThat(dataFilesOpened()).isEmpty();
  }

  @Test
  void aLargeTableIsServedBeforeItIsScannedAndWhatWasServedNeverRepeats() {
    createWithManyFiles();
    Set<String> leftForLater = ConcurrentHashMap.newKeySet();
    List<String> files = locations();
    lake.faults.beforeOpen(
        location -> {
          if (Thread.currentThread().getName().startsWith("thaw-sidecars")
              && files.contains(location)) {
            leftForLater.add(location);
            throw new IllegalStateException("the process ends before it gets here");
          }
        });
    List<String> served;
    try (ReplayService replica = lake.history()) {
      ReplaySnapshot view = view(replica);
      await().until(() -> leftForLater.size() == FILES - 16);
      served = await().ignoreExceptions().until(() -> lines(view), any -> true);
    }
    lake.faults.heal();

    table.compact();
    table.expire();

    assertThat(read()).hasSize(10 * FILES).isEqualTo(served);
  }

  @Test
  void filesThatNobodyReadsAreRecordedInTheBackground() {
    createWithManyFiles();
    try (ReplayService replica = lake.history()) {
      view(replica);
      await().until(() -> sidecars(".digests").size() == FILES);
    }

    table.compact();
    table.expire();

    assertThat(view(lake.history()).coverage(0).orElseThrow().end()).isEqualTo(10 * FILES);
  }

  @Test
  void damagedDigestsAreMadeUpForByTheOldFileOrElseTheirRowsComeAgain() throws IOException {
    create(2);
    append(1, 2);
    read();
    damage(".digests");
    table.compact();
    assertThat(read()).containsExactly("0 {id:1}", "1 {id:2}");

    damage(".digests");
    table.compact();
    table.expire();
    assertThat(read()).containsExactly("2 {id:1}", "3 {id:2}");
  }

  @Test
  void aDamagedFileThatIsReplacedHoldsNothingUp() throws IOException {
    create(2);
    append(1);
    DataFile damaged = table.append(List.of(row("id", 2L))).get(0);
    Files.write(TestTable.path(damaged), new byte[(int) damaged.fileSizeInBytes()]);
    view(lake.history());
    DataFile good = table.write(List.of(row("id", 2L))).get(0);
    table.table().newOverwrite().deleteFile(damaged).addFile(good).commit();

    assertThat(read()).containsExactly("0 {id:1}", "2 {id:2}");
  }

  @Test
  void aReplicaThatGivesUpLeavesAnothersDigestsWhole() {
    create(2);
    append(1);
    read();
    LedgerTable ledger = new LedgerTable(Namespace.of("coldset"), "events", InstantSource.system());
    ledger.read(lake.catalog);
    SidecarFolder sidecars = ledger.sidecars(lake.catalog, true);
    DigestFile file = new DigestFile(sidecars, sidecars.newId(), 5000);
    try (DigestFile.Writer done = file.create()) {
      done.finish();
    }
    try (DigestFile.Writer stopped = file.create()) {
      stopped.put(3000, new Digest(1, 1));
    }

    assertThat(sidecars.length(file.name())).isEqualTo(file.length());
  }

  @Test
  void lostNumbersStopTheirFileUntilItIsRewritten() throws IOException {
    create(2);
    append(1, 2);
    read();
    table.compact();
    read();

    damage(".numbers");
    assertThatThrownBy(this::read).hasStackTraceContaining("cannot read the ledger's sidecar");
    Files.delete(sidecars(".numbers").get(0));
    assertThatThrownBy(this::read).hasStackTraceContaining("is missing. Restore it, or rewrite");

    table.compact();
    assertThat(read()).containsExactly("2 {id:1}", "3 {id:2}");
  }

  @Test
  void onlySidecarsThatNoCommitCanNameAreDeleted() throws InterruptedException {
    create(2);
    append(1, 2, 3);
    read();
    table.compact();
    read();
    LedgerTable ledger = new LedgerTable(Namespace.of("coldset"), "events", InstantSource.system());
    ledger.read(lake.catalog);
    draft(ledger.sidecars(lake.catalog, true));
    edit(MERGE_ON_READ).delete(withId(2));
    read();
    LedgerEntry entry = ledger.read(lake.catalog).orElseThrow();
    SidecarFolder current = ledger.sidecars(lake.catalog, true);
    String underWay = draft(current);
    assertThat(sidecars("")).hasSize(6);

    ScheduledThreadPoolExecutor impatient =
        new ScheduledThreadPoolExecutor(1) {
          @Override
          public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
            return super.schedule(task, 0, unit);
          }
        };
    new TableTopicReader(
            binding(),
            ContentsReaderFactory.serving(Optional.empty()).encoders(),
            new OffsetScanner(Runnable::run, PlanStore.NONE),
            new TableTopicResources(Runnable::run, impatient, 1 << 20),
            true)
        .read(lake.catalog, table.table());
    impatient.shutdown();
    assertThat(impatient.awaitTermination(1, TimeUnit.MINUTES)).isTrue();

    NumberedFile file = entry.files().get(0);
    assertThat(current.list())
        .containsOnlyKeys(
            file.id() + ".digests",
            file.id() + ".numbers",
            file.deletedId() + ".deleted",
            underWay);
    assertThat(read()).containsExactly("0 {id:1}", "2 {id:3}");
  }

  @Test
  void aShuffledTableThatIsLargerThanTheSpillFolderIsStillServed() {
    create(2);
    int rows = 9_000;
    append(LongStream.range(0, rows).toArray());
    view(lake.history());
    List<Long> ids = new ArrayList<>(LongStream.range(0, rows).boxed().toList());
    Collections.shuffle(ids, new Random(1));
    RewriteFiles rewrite = table.table().newRewrite();
    table.files().forEach(rewrite::deleteFile);
    table.write(ids.stream().map(id -> row("id", id)).toList()).forEach(rewrite::addFile);
    rewrite.commit();

    assertThat(
            lines(
                view(
                    lake.history(
                        1 << 20, 1 << 17, ContentsReaderFactory.serving(Optional.empty())))))
        .isEqualTo(LongStream.range(0, rows).mapToObj("%1$d {id:%1$d}"::formatted).toList());
  }

  private void createWithManyFiles() {
    create(2);
    AppendFiles append = table.table().newAppend();
    for (long first = 0; first < 10 * FILES; first += 10) {
      table
          .write(LongStream.range(first, first + 10).mapToObj(id -> row("id", id)).toList())
          .forEach(append::appendFile);
    }
    append.commit();
  }

  private static String draft(SidecarFolder folder) {
    DeletedRowsFile file = new DeletedRowsFile(folder, folder.newId());
    file.write(new RoaringBitmap());
    return file.name();
  }

  private List<String> locations() {
    return table.files().stream().map(DataFile::location).toList();
  }

  private List<String> dataFilesOpened() {
    return lake.faults.opened(".parquet").stream()
        .filter(location -> !location.contains("thaw_ledger"))
        .distinct()
        .toList();
  }

  private void damage(String suffix) throws IOException {
    for (Path file : sidecars(suffix)) {
      byte[] bytes = Files.readAllBytes(file);
      bytes[bytes.length - 6] ^= 1;
      Files.write(file, bytes);
    }
  }

  private List<Path> sidecars(String suffix) {
    try (Stream<Path> files = Files.walk(folder)) {
      return files
          .filter(file -> file.toString().contains("/_rows/") && file.toString().endsWith(suffix))
          .filter(file -> file.toFile().isFile() && file.toFile().length() > 0)
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
