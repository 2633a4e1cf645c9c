package dev.thaw.storage.inspect;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.codec.SchemaRegistry;
import dev.thaw.codec.TypedColumns;
import dev.thaw.codec.UnmatchedPathFinder;
import dev.thaw.codec.columns.mapping.SeenPaths;
import dev.thaw.codec.columns.table.ColumnChanges;
import dev.thaw.codec.columns.table.NameHandover;
import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.storage.kafka.SourceTopic;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.kafka.TopicSample;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.retype.StoredRecords;
import dev.thaw.storage.table.retype.TableCopy;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Types.NestedField;

/**
 * The typed columns that a topic's newest records would get. Nothing is changed.
 *
 * @param columns those of its table, with what the records add
 * @param ifNew those that a new table would get
 * @param errors each {@code kafka_error}, with how many records have it
 */
public record ColumnSample(
    int records,
    List<NestedField> columns,
    List<NestedField> ifNew,
    Map<String, Integer> errors,
    SeenPaths paths) {
  private static final int MAX_FILES = 32;
  private static final int MAX_ARCHIVED = 1000;

  public static ColumnSample of(
      SourceTopic topic,
      TopicReader reader,
      Optional<Table> table,
      ColumnSettings settings,
      SchemaRegistry registry) {
    List<EncodedRecord> hot = newest(topic, reader);
    List<EncodedRecord> records =
        hot.isEmpty() && table.isPresent() ? archived(topic.name(), table.get()) : hot;
    UnmatchedPathFinder survey = new UnmatchedPathFinder(settings, registry);
    records.forEach(survey::add);
    Map<String, Integer> errors = new LinkedHashMap<>();
    List<NestedField> columns =
        typed(
            table.map(TableCopy::of).orElseGet(TableCopy::ofNew),
            records,
            settings,
            registry,
            error -> errors.merge(error, 1, Integer::sum));
    return new ColumnSample(
        records.size(),
        columns,
        table.isEmpty()
            ? columns
            : typed(TableCopy.ofNew(), records, settings, registry, error -> {}),
        errors,
        survey.seen());
  }

  private static List<NestedField> typed(
      Table copy,
      List<EncodedRecord> records,
      ColumnSettings settings,
      SchemaRegistry registry,
      Consumer<String> errors) {
    TypedColumns columns = new TypedColumns(copy, settings, registry);
    columns.prepare();
    columns.learn(records);
    for (EncodedRecord record : records) {
      if (columns.decode(record).values().getField(ThawLayout.ERROR) instanceof String error) {
        errors.accept(error);
      }
    }
    TableMetadata metadata = ((HasTableOperations) copy).operations().current();
    TableMetadata named = NameHandover.give(metadata, ColumnChanges.of(metadata).pending());
    return named.schema().columns().stream()
        .filter(
            column ->
                column.fieldId() > ThawLayout.SCHEMA.highestFieldId()
                    && !column.name().equals(ThawLayout.ERROR))
        .toList();
  }

  private static List<EncodedRecord> newest(SourceTopic topic, TopicReader reader) {
    long[] ends = topic.lastStableOffsets();
    long[] starts = topic.logStarts();
    long share = Math.max(100, TopicSample.MAX_RECORDS / ends.length);
    return EncodedRecord.of(
        TopicSample.read(
            reader,
            topic.name(),
            IntStream.range(0, ends.length)
                .boxed()
                .collect(
                    toMap(
                        partition -> partition,
                        partition ->
                            new Range(
                                Math.max(starts[partition], ends[partition] - share),
                                ends[partition]))),
            TypedColumns.SAMPLE_BYTES));
  }

  /** A topic that is trimmed may have nothing left in Kafka. */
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
      DataFile file = files.get(i).file();
      // One row group is a few megabytes.
      List<Long> splits = requireNonNullElse(file.splitOffsets(), List.of());
      new GenericReader(table)
          .read(
              files.get(i),
              0,
              splits.size() > 1 ? splits.get(1) : file.fileSizeInBytes(),
              table.schema(),
              row -> {
                if (records.size() < MAX_ARCHIVED) {
                  records.add(stored.of(row));
                }
              });
    }
    return records;
  }
}
