package dev.thaw.storage.inspect;

import static java.util.Objects.requireNonNullElse;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.codec.SchemaRegistry;
import dev.thaw.codec.TypedColumns;
import dev.thaw.codec.UnmatchedPathFinder;
import dev.thaw.codec.WrittenRow;
import dev.thaw.codec.batch.ColumnBatch;
import dev.thaw.codec.columns.mapping.SeenPaths;
import dev.thaw.codec.columns.table.ColumnChanges;
import dev.thaw.codec.columns.table.NameHandover;
import dev.thaw.codec.form.node.KeptBytesReason;
import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.kafka.KafkaTopic;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.kafka.TopicSample;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.retype.InMemoryTable;
import dev.thaw.storage.table.retype.StoredRecords;
import dev.thaw.storage.table.write.ValueStore;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Types.NestedField;

/**
 * The typed columns that a topic's newest records would get. Nothing is changed.
 *
 * @param columns the table's typed columns, with those that the records would add
 * @param ifNew the columns that a new table would get
 * @param errors each {@code kafka_error}, with how many records have it
 * @param keptBytes with {@code store: columns}, how many records would keep their bytes, and why
 */
public record ColumnSample(
    int records,
    List<NestedField> columns,
    List<NestedField> ifNew,
    Map<String, Integer> errors,
    Map<KeptBytesReason, Integer> keptBytes,
    SeenPaths paths) {
  private static final int MAX_FILES = 32;
  private static final int MAX_ARCHIVED = 1000;

  public static ColumnSample of(
      KafkaTopic topic,
      TopicReader reader,
      Optional<Table> table,
      ArchivedTopic archived,
      SchemaRegistry registry) {
    ColumnSettings settings = archived.columns();
    List<EncodedRecord> hot = newest(topic, reader);
    List<EncodedRecord> records =
        hot.isEmpty() && table.isPresent() ? archived(topic.name(), table.get()) : hot;
    UnmatchedPathFinder paths = new UnmatchedPathFinder(settings, registry);
    records.forEach(paths::add);
    Map<String, Integer> errors = new LinkedHashMap<>();
    Table copy = table.map(InMemoryTable::of).orElseGet(InMemoryTable::ofNew);
    List<NestedField> columns = typed(copy, records, settings, registry, errors);
    List<NestedField> ifNew =
        table.isEmpty()
            ? columns
            : typed(InMemoryTable.ofNew(), records, settings, registry, new HashMap<>());
    Map<KeptBytesReason, Integer> keptBytes =
        archived.settings().store() == ValueStore.COLUMNS
            ? keptBytes(new TypedColumns(copy, settings, registry), records)
            : Map.of();
    return new ColumnSample(records.size(), columns, ifNew, errors, keptBytes, paths.seen());
  }

  private static Map<KeptBytesReason, Integer> keptBytes(
      TypedColumns columns, List<EncodedRecord> records) {
    Map<KeptBytesReason, Integer> reasons = new EnumMap<>(KeptBytesReason.class);
    IdentityHashMap<Schema, ColumnBatch> batches = new IdentityHashMap<>();
    for (EncodedRecord record : records) {
      WrittenRow row =
          columns.write(
              record, (typed, filled) -> batches.computeIfAbsent(typed, ColumnBatch::new), true);
      if (row.keptBytes() != null) {
        reasons.merge(row.keptBytes(), 1, Integer::sum);
      }
      row.batch().clear();
    }
    return reasons;
  }

  private static List<NestedField> typed(
      Table copy,
      List<EncodedRecord> records,
      ColumnSettings settings,
      SchemaRegistry registry,
      Map<String, Integer> errors) {
    TypedColumns columns = new TypedColumns(copy, settings, registry);
    columns.prepare();
    columns.addInferredColumns(records);
    for (EncodedRecord record : records) {
      if (columns.decode(record).values().getField(ThawLayout.ERROR) instanceof String error) {
        errors.merge(error, 1, Integer::sum);
      }
    }
    TableMetadata metadata = ((HasTableOperations) copy).operations().current();
    TableMetadata named = NameHandover.give(metadata, ColumnChanges.of(metadata).pending());
    return named.schema().columns().stream()
        .filter(
            column ->
                column.fieldId() > ThawLayout.SCHEMA.highestFieldId()
                    && !Set.of(ThawLayout.ERROR, ThawLayout.FORM, ThawLayout.FORM_CHOICES)
                        .contains(column.name()))
        .toList();
  }

  private static List<EncodedRecord> newest(KafkaTopic topic, TopicReader reader) {
    Map<Integer, Range> ranges = TopicSample.ranges(topic, true);
    return EncodedRecord.of(
        TopicSample.read(reader, topic.name(), ranges, TypedColumns.SAMPLE_BYTES));
  }

  /** Samples the table instead, since a trimmed topic may have nothing left in Kafka. */
  private static List<EncodedRecord> archived(String topic, Table table) {
    StoredRecords stored = new StoredRecords(topic, table, table.schema());
    List<IndexedFile> files =
        FileIndex.EMPTY.updated(table, ThawLayout.bind(table)).all().stream()
            .sorted(
                Comparator.comparingLong((IndexedFile file) -> file.archivedAt().max()).reversed())
            .limit(MAX_FILES)
            .toList();
    List<EncodedRecord> records = new ArrayList<>();
    for (int i = 0; i < files.size() && records.size() < MAX_ARCHIVED; i++) {
      IndexedFile file = files.get(i);
      // Only the first row group is read, which is a few megabytes.
      List<Long> splits = requireNonNullElse(file.file().splitOffsets(), List.of());
      new GenericReader(table)
          .read(
              file,
              0,
              splits.size() > 1 ? splits.get(1) : file.file().fileSizeInBytes(),
              table.schema(),
              row -> {
                if (records.size() < MAX_ARCHIVED) {
                  records.add(stored.of(file, row));
                }
              });
    }
    return records;
  }
}
