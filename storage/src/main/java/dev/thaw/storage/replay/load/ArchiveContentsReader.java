package dev.thaw.storage.replay.load;

import dev.thaw.codec.encode.PayloadEncoders;
import dev.thaw.storage.record.BatchCodec;
import dev.thaw.storage.replay.plan.RecordSource;
import dev.thaw.storage.replay.plan.TableFiles;
import dev.thaw.storage.replay.settings.ReadSettings;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.index.StoredSize;
import dev.thaw.storage.table.layout.BoundLayout;
import dev.thaw.storage.table.layout.LayoutDetector;
import dev.thaw.storage.table.layout.TableColumns;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.layout.TopicIdentity;
import dev.thaw.storage.table.offsets.OffsetScanner;
import dev.thaw.storage.table.offsets.TableOffsets;
import dev.thaw.storage.table.progress.ArchiveProgress;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Executor;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/** Reads the history of a real topic, from an archive or from another writer's table. */
public final class ArchiveContentsReader implements ContentsReader {
  private record SchemaVersion(UUID table, int schemaId) {}

  private final String topic;
  private final ReadSettings settings;
  private final PayloadEncoders encoders;
  private final OffsetScanner scanner;
  private FileIndex index = FileIndex.EMPTY;

  /** The shape is kept until the schema changes, so that a commit does not need the registry. */
  private @Nullable RecordShape shape;

  private @Nullable SchemaVersion shapeVersion;

  public ArchiveContentsReader(TableBinding table, PayloadEncoders encoders, Executor scanners) {
    this.topic = table.topic();
    this.settings = table.settings();
    this.encoders = encoders;
    this.scanner = new OffsetScanner(scanners);
  }

  @Override
  public TopicContents read(Catalog catalog, Table table) {
    Optional<TopicIdentity> identity =
        TopicIdentity.isRecordedIn(table) ? Optional.of(TopicIdentity.of(table)) : Optional.empty();
    TableColumns columns = new TableColumns(table, table.schema());
    BoundLayout found =
        identity.isPresent()
            ? ThawLayout.require(table)
            : LayoutDetector.foreign(
                columns, settings.layout(), settings.needsTopicColumn(), topic);
    SchemaVersion version = new SchemaVersion(table.uuid(), table.schema().schemaId());
    if (shape == null || !version.equals(shapeVersion)) {
      shape =
          new RecordShapeFactory(encoders, topic, columns)
              .shape(found.layout(), settings.rebuild());
      shapeVersion = version;
    }
    FileIndex files = index.updated(table, shape.layout());
    index = files;
    TableOffsets offsets = scanner.scan(table, table.schema(), shape.layout(), files.all());
    RecordSource source = new ArchiveRecordSource(new GenericReader(table), shape);
    return new TopicContents(
        identity,
        identity.isPresent()
            && PropertyUtil.propertyAsBoolean(table.properties(), ThawLayout.PREFER_ARCHIVE, false),
        BatchCodec.named(table.properties().get(ThawLayout.PRODUCER_CODEC)),
        identity.isPresent()
            ? ArchiveProgress.read(table, () -> files).coverage()
            : offsets.coverage(),
        offsets::of,
        new TableFiles(table.uuid(), shape.layout(), true, table.io(), source),
        ReplayFidelity.of(found, shape, offsets, List.of()),
        () -> identity.map(archive -> StoredSize.of(found.layout(), files.all())));
  }
}
