package dev.thaw.storage.archive.maintain;

import static java.util.stream.Collectors.toSet;

import dev.thaw.codec.SchemaRegistry;
import dev.thaw.codec.TypedColumns;
import dev.thaw.codec.WrittenRow;
import dev.thaw.storage.archive.commit.ArchiveTable;
import dev.thaw.storage.archive.commit.BloomFilterSetup;
import dev.thaw.storage.archive.settings.ArchiveSettings;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.index.StoredSize;
import dev.thaw.storage.table.retype.RetypePreview;
import dev.thaw.storage.table.retype.StoredRecords;
import dev.thaw.storage.table.write.DataFileFanout;
import dev.thaw.storage.table.write.LayoutUpgrade;
import dev.thaw.storage.table.write.PartitionSpecUpdater;
import dev.thaw.storage.table.write.RowFormat;
import dev.thaw.storage.table.write.TypedRowWriter;
import dev.thaw.storage.table.write.ValueStore;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;

/**
 * Computes archived rows' typed columns again from their records, while others commit. Each value
 * is then stored as the topic's settings say.
 */
public final class TableRetyper {
  private static final int MAX_CONFLICTS = 20;

  /** {@code failed} of the {@code rows} could not be decoded. */
  public record Result(long rows, long failed) {}

  private final ArchiveTable table;
  private final ArchivedTopic topic;
  private final SchemaRegistry registry;
  private final TypedColumns columns;
  private final PartitionSpecUpdater partitioning;
  private final long from;
  private final InstantSource clock;

  /** With {@code from}, only rows whose timestamp is at or after it change. */
  public TableRetyper(
      ArchiveTable table,
      ArchivedTopic topic,
      SchemaRegistry registry,
      Optional<Instant> from,
      InstantSource clock) {
    this.table = table;
    this.topic = topic;
    this.registry = registry;
    this.columns = new TypedColumns(table.iceberg(), topic.columns(), registry);
    this.partitioning = new PartitionSpecUpdater(topic.settings().partitionBy());
    this.from = from.map(Instant::toEpochMilli).orElse(Long.MIN_VALUE);
    this.clock = clock;
  }

  /** Returns what the table holds now. */
  public StoredSize size() {
    table.refresh();
    return StoredSize.of(table.iceberg(), table.index().all());
  }

  /** See {@link RetypePreview#of}. */
  public RetypePreview preview(long maxRows) {
    table.refresh();
    List<IndexedFile> files = filesWithRowsOf(table.index().all(), Set.of());
    return RetypePreview.of(
        topic.name(), table.iceberg(), files, topic.columns(), registry, from, maxRows);
  }

  /** Retypes the current rows in bounded commits. {@code progress} gets rows done and total. */
  public Result run(BiConsumer<Long, Long> progress) {
    table.refresh();
    if (topic.settings().store() == ValueStore.COLUMNS) {
      LayoutUpgrade.addForms(table.iceberg());
    }
    columns.prepare();
    partitioning.applyTo(table.iceberg());
    new BloomFilterSetup(topic.settings().bloomFilters()).applyTo(table);
    List<IndexedFile> left = filesWithRowsOf(table.index().all(), Set.of());
    long total = rows(left);
    Set<String> written = new HashSet<>();
    ArchiveSettings settings = topic.settings();
    Result result = new Result(0, 0);
    for (int conflicts = 0; !left.isEmpty(); ) {
      progress.accept(Math.max(0, total - rows(left)), total);
      FileRewrite rewrite =
          new FileRewrite(table, settings.fileSize(), settings.maxStepTime(), clock);
      Step step = new Step(rewrite.format());
      // A conflict costs the whole step, so after one the steps are single files.
      for (IndexedFile file : conflicts == 0 ? left : left.subList(0, 1)) {
        if (!rewrite.isFull()) {
          rewrite.replace(List.of(file), (format, row, out) -> step.pass(file, format, row, out));
        }
      }
      if (rewrite.commitRevised()) {
        result = new Result(result.rows + step.rows, result.failed + step.failed);
        rewrite.added().forEach(file -> written.add(file.location()));
        left = left.stream().filter(file -> !rewrite.has(file)).toList();
        conflicts = 0;
      } else if (++conflicts == MAX_CONFLICTS) {
        throw new IllegalStateException(
            "other writers keep replacing the files of table %s. Run it again"
                .formatted(table.iceberg().name()));
      }
      table.refresh();
      columns.prepare();
      left = filesWithRowsOf(left, written);
    }
    ColumnRefill refill = new ColumnRefill(table, () -> columns, settings, clock);
    boolean more = true;
    while (more) {
      more = refill.stepIfCheap();
    }
    new ColumnRelease(table).releaseUnused();
    return result;
  }

  /** Finds the files that now have those rows, since compaction may have moved them. */
  private List<IndexedFile> filesWithRowsOf(List<IndexedFile> wanted, Set<String> written) {
    List<IndexedFile> current = table.index().all();
    Set<String> present = current.stream().map(file -> file.file().location()).collect(toSet());
    Set<String> locations = wanted.stream().map(file -> file.file().location()).collect(toSet());
    List<IndexedFile> moved =
        wanted.stream().filter(file -> !present.contains(file.file().location())).toList();
    return current.stream()
        .filter(
            file -> file.timestamps().max() >= from && !written.contains(file.file().location()))
        .filter(
            file ->
                locations.contains(file.file().location())
                    || moved.stream().anyMatch(file::overlaps))
        .sorted(IndexedFile.BY_OFFSET)
        .toList();
  }

  private static long rows(List<IndexedFile> files) {
    return files.stream().mapToLong(file -> file.file().recordCount()).sum();
  }

  private final class Step {
    private final StoredRecords records;
    private final TypedRowWriter typedRows;

    private long rows;
    private long failed;

    Step(RowFormat format) {
      Table iceberg = table.iceberg();
      this.records = new StoredRecords(table.topic().name(), iceberg, format.schema());
      this.typedRows = new TypedRowWriter(iceberg, partitioning, format);
    }

    void pass(IndexedFile file, RowFormat format, Record row, DataFileFanout out) {
      if (records.timestampOf(row) < from) {
        out.write(format, row);
        return;
      }
      WrittenRow typed =
          typedRows.retype(row, records.of(file, row), columns, topic.settings().store(), out);
      rows++;
      failed += typed.failed() ? 1 : 0;
    }
  }
}
