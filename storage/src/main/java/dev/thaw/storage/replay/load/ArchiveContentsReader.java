package dev.thaw.storage.replay.load;

import static java.util.stream.Collectors.toMap;

import dev.thaw.codec.encode.PayloadEncoders;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.replay.plan.TableFiles;
import dev.thaw.storage.replay.settings.ReadSettings;
import dev.thaw.storage.table.generic.ArchiveRecordSource;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.layout.BoundLayout;
import dev.thaw.storage.table.layout.LayoutDetector;
import dev.thaw.storage.table.layout.TableColumns;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.layout.TopicIdentity;
import dev.thaw.storage.table.offsets.OffsetScanner;
import dev.thaw.storage.table.offsets.TableOffsets;
import dev.thaw.storage.table.progress.ArchiveProgress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/** The history of a real topic, whether Thaw archived it or something else did. */
public final class ArchiveContentsReader implements ContentsReader {
  private final String topic;
  private final ReadSettings settings;
  private final PayloadEncoders encoders;
  private final OffsetScanner surveyor;
  private FileIndex index = FileIndex.EMPTY;

  /** Kept until the schema changes, so that a commit does not need the registry. */
  private @Nullable RecordShape shape;

  private List<Object> shapeOf = List.of();

  public ArchiveContentsReader(
      String topic, ReadSettings settings, PayloadEncoders encoders, Executor surveyors) {
    this.topic = topic;
    this.settings = settings;
    this.encoders = encoders;
    this.surveyor = new OffsetScanner(surveyors);
  }

  @Override
  public TopicContents read(Catalog catalog, Table table) {
    Optional<TopicIdentity> identity =
        TopicIdentity.isRecordedIn(table) ? Optional.of(TopicIdentity.of(table)) : Optional.empty();
    TableColumns columns = new TableColumns(table, table.schema());
    BoundLayout found =
        identity.isPresent() ? ThawLayout.found(table) : foreign(columns, settings, topic);
    List<Object> basis = List.of(table.uuid(), table.schema().schemaId());
    if (shape == null || !basis.equals(shapeOf)) {
      shape =
          new RecordShapeFactory(encoders, topic, columns)
              .shape(found.layout(), settings.rebuild());
      shapeOf = basis;
    }
    RecordShape records = shape;
    FileIndex files = index.updated(table, records.layout());
    index = files;
    TableOffsets surveyed = surveyor.survey(table, table.schema(), records.layout(), files.all());
    return new TopicContents(
        identity,
        identity.isPresent()
            && PropertyUtil.propertyAsBoolean(table.properties(), ThawLayout.PREFER_ARCHIVE, false),
        identity.isPresent()
            ? ArchiveProgress.read(table, () -> files).partitions()
            : coverage(surveyed),
        surveyed::of,
        files(table, records),
        ReplayFidelity.of(found, records, surveyed));
  }

  /** For a table whose columns say each row's partition and offset. */
  public static TableFiles files(Table table, RecordShape shape) {
    return new TableFiles(
        table.uuid(),
        shape.layout(),
        true,
        table.io(),
        new ArchiveRecordSource(table, shape.projection(), shape.converter(), shape.identity()));
  }

  /** The layout of another writer's table, which must say which of its rows are the topic's. */
  public static BoundLayout foreign(TableColumns columns, ReadSettings settings, String topic) {
    BoundLayout found = LayoutDetector.require(columns, settings.layout(), topic);
    if (found.layout().partition() == TableLayout.ABSENT) {
      throw new UnusableTableException(
          "table %s needs `layout.partition`: an offset alone does not say where a row was"
              .formatted(columns.table()));
    }
    if (settings.needsTopicColumn() && found.layout().topic().isEmpty()) {
      throw new UnusableTableException(
          "table %s has no topic column, so nothing says that its rows are those of %s. Name that column in `layout.topic`, or give the table to this topic alone, in an entry with `name:`"
              .formatted(columns.table(), topic));
    }
    return found;
  }

  /** What another writer's table covers, by partition. */
  public static Map<Integer, OffsetCoverage> coverage(TableOffsets surveyed) {
    return surveyed.parts().keySet().stream()
        .collect(
            toMap(
                partition -> partition,
                partition -> TopicContents.covering(surveyed.range(partition).orElseThrow())));
  }
}
