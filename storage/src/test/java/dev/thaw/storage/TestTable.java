package dev.thaw.storage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.replay.ColdBatches;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.replay.settings.ReplaySettings;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.table.catalog.CatalogFactory;
import dev.thaw.storage.table.catalog.CatalogSettings;
import dev.thaw.storage.table.catalog.SyncingFileIO;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.layout.TopicIdentity;
import dev.thaw.storage.table.progress.ProgressFormat;
import dev.thaw.storage.table.write.DataFileFanout;
import dev.thaw.storage.table.write.RawRowBuilder;
import dev.thaw.storage.table.write.ValueStore;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.StorageFaults;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Predicate;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.PartitionData;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.deletes.PositionDeleteWriter;
import org.apache.iceberg.encryption.EncryptedFiles;
import org.apache.iceberg.encryption.EncryptedOutputFile;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DataWriter;
import org.apache.kafka.common.Uuid;

/** A real table in Thaw's layout, written without a broker, and changed as other engines would. */
public final class TestTable {
  public static final TableIdentifier ID = TableIdentifier.of("coldset", "topic");

  public static final TableBinding SOURCE = TableBinding.of("topic", ID);

  public final StorageFaults faults = new StorageFaults();
  public final CatalogSettings settings;
  public final Table table;
  private final Path folder;

  public TestTable(Path folder, Map<String, String> properties) {
    this.folder = folder;
    CatalogSettings plain = CatalogSettings.embedded(folder);
    Map<String, String> watched = new HashMap<>(plain.properties());
    watched.putAll(faults.catalogProperties(SyncingFileIO.class));
    settings = new CatalogSettings(plain.name(), watched);
    table =
        ThawLayout.newTable(CatalogFactory.openOrCreate(plain), ID)
            .withProperties(new TopicIdentity("cluster", "topic", Uuid.ONE_UUID).toProperties())
            .withProperties(ProgressFormat.write(Map.of(0, OffsetCoverage.startingAt(0))))
            .withProperties(properties)
            .create();
  }

  public ReplayService history(long memory, long spillLimit) {
    return new ReplayService(
        settings,
        new ReplaySettings(
            memory,
            folder.resolve("spill"),
            spillLimit,
            Duration.ofHours(1),
            Optional.of(folder.toString())));
  }

  public ReplayService history() {
    return history(128 << 20, 1 << 30);
  }

  public static ReplaySnapshot view(ReplayService history) {
    return history.track(SOURCE).refresh().join().orElseThrow();
  }

  /** The epoch that every record is stored with. Some have none. */
  public static int epoch(long offset) {
    return (int) (offset / 1500 % 7) - 1;
  }

  /** One file of one partition, in the order given. */
  public DataFile write(List<SeenRecord> records) {
    return write(table, records);
  }

  public static DataFile write(Table table, List<SeenRecord> records) {
    RawRowBuilder rows = new RawRowBuilder(table, ValueStore.BOTH);
    try (DataFileFanout files = new DataFileFanout(table, Long.MAX_VALUE, 1)) {
      records.forEach(
          record ->
              rows.write(record.toConsumerRecord(epoch(record.offset())), Instant.EPOCH, files));
      return files.finish().get(0);
    }
  }

  public DataFile append(List<SeenRecord> records) {
    DataFile file = write(records);
    table.newAppend().appendFile(file).commit();
    return file;
  }

  /** Rewrites everything into one unpartitioned file, as another engine might. */
  public static void compact(Table table, FileFormat format) throws IOException {
    table.refresh();
    table.updateSpec().removeField(ThawLayout.PARTITION).commit();
    rewrite(table, format, row -> true, false);
  }

  /** Rewrites each partition into one file. With {@code keep}, that is a copy-on-write DELETE. */
  public static void rewrite(
      Table table, FileFormat format, Predicate<Record> keep, boolean deletes) throws IOException {
    table.refresh();
    Map<Integer, DataWriter<Record>> writers = new HashMap<>();
    try (CloseableIterable<Record> rows = IcebergGenerics.read(table).build()) {
      for (Record row : rows) {
        if (keep.test(row)) {
          int partition =
              table.spec().isUnpartitioned() ? -1 : (Integer) row.getField(ThawLayout.PARTITION);
          writers
              .computeIfAbsent(
                  partition,
                  key ->
                      new GenericFileWriterFactory.Builder(table)
                          .dataFileFormat(format)
                          .build()
                          .newDataWriter(
                              newFile(table, format), table.spec(), partition(table, key)))
              .write(row);
        }
      }
    }
    OverwriteFiles overwrite = table.newOverwrite();
    RewriteFiles rewrite =
        table.newRewrite().validateFromSnapshot(table.currentSnapshot().snapshotId());
    try (CloseableIterable<FileScanTask> tasks = table.newScan().planFiles()) {
      for (FileScanTask task : tasks) {
        overwrite.deleteFile(task.file());
        rewrite.deleteFile(task.file());
      }
    }
    for (DataWriter<Record> writer : writers.values()) {
      writer.close();
      overwrite.addFile(writer.toDataFile());
      rewrite.addFile(writer.toDataFile());
    }
    (deletes ? overwrite : rewrite).commit();
  }

  public static void expireHistory(Table table) {
    table.refresh();
    table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).retainLast(1).commit();
  }

  /** A merge-on-read DELETE by position. */
  public static void deletePositions(Table table, DataFile file, List<Long> positions)
      throws IOException {
    PositionDeleteWriter<Record> writer =
        new GenericFileWriterFactory.Builder(table)
            .build()
            .newPositionDeleteWriter(
                newFile(table, FileFormat.PARQUET), table.spec(), file.partition());
    try (writer) {
      positions.forEach(
          position -> writer.write(PositionDelete.<Record>create().set(file.location(), position)));
    }
    table.newRowDelta().addDeletes(writer.toDeleteFile()).commit();
  }

  /** A merge-on-read DELETE by offset, in partition 0. */
  public static void deleteOffsets(Table table, List<Long> offsets) {
    deleteWhere(table, ThawLayout.OFFSET, offsets);
  }

  public static void deleteWhere(Table table, String column, List<?> values) {
    Schema schema = table.schema().select(column);
    EqualityDeleteWriter<Record> writer =
        new GenericFileWriterFactory.Builder(table)
            .equalityFieldIds(new int[] {schema.columns().get(0).fieldId()})
            .equalityDeleteRowSchema(schema)
            .build()
            .newEqualityDeleteWriter(
                newFile(table, FileFormat.PARQUET), table.spec(), partition(table, 0));
    try (writer) {
      values.forEach(value -> writer.write(GenericRecord.create(schema).copy(column, value)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    table.newRowDelta().addDeletes(writer.toDeleteFile()).commit();
  }

  public static Path path(DataFile file) {
    return Path.of(file.location().substring("file://".length()));
  }

  /** What a consumer would take from partition 0, fetch after fetch. */
  public static List<SeenRecord> replay(ReplaySnapshot view, long from, long end, int maxBytes) {
    return replay(view, 0, from, end, maxBytes);
  }

  public static List<SeenRecord> replay(
      ReplaySnapshot view, int partition, long from, long end, int maxBytes) {
    List<SeenRecord> records = new ArrayList<>();
    long position = from;
    while (position < end) {
      ColdBatches slice = view.read(partition, position, end, maxBytes).join();
      long start = position;
      SeenRecord.parse(partition, slice.batches().nioBuffer()).stream()
          .filter(record -> record.offset() >= start)
          .forEach(records::add);
      slice.batches().release();
      assertThat(slice.nextOffset()).isGreaterThan(position).isLessThanOrEqualTo(end);
      position = slice.nextOffset();
    }
    return records;
  }

  private static EncryptedOutputFile newFile(Table table, FileFormat format) {
    return EncryptedFiles.plainAsEncryptedOutput(
        table
            .io()
            .newOutputFile(
                table
                    .locationProvider()
                    .newDataLocation(format.addExtension(UUID.randomUUID().toString()))));
  }

  private static StructLike partition(Table table, int partition) {
    if (table.spec().isUnpartitioned()) {
      return null;
    }
    PartitionData data = new PartitionData(table.spec().partitionType());
    data.set(0, partition);
    return data;
  }
}
