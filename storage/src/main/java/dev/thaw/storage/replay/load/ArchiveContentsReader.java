package dev.thaw.storage.replay.load;

import dev.thaw.codec.encode.PayloadEncoders;
import dev.thaw.storage.record.BatchCodec;
import dev.thaw.storage.replay.filter.SourceTable;
import dev.thaw.storage.replay.plan.TableFiles;
import dev.thaw.storage.replay.settings.ReadSettings;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.layout.BoundLayout;
import dev.thaw.storage.table.layout.LayoutDetector;
import dev.thaw.storage.table.layout.TableColumns;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.layout.TopicIdentity;
import dev.thaw.storage.table.plan.TablePlan;
import dev.thaw.storage.table.plan.TablePlanner;
import dev.thaw.storage.table.progress.ArchiveProgress;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.apache.iceberg.HasTableOperations;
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
  private final TablePlanner planner;

  /** The shape is kept until the schema changes, so that a commit does not need the registry. */
  private @Nullable RecordShape shape;

  private @Nullable SchemaVersion shapeVersion;

  public ArchiveContentsReader(TableBinding table, PayloadEncoders encoders, TablePlanner planner) {
    this.topic = table.topic();
    this.settings = table.settings();
    this.encoders = encoders;
    this.planner = planner;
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
    TableLayout layout = shape.layout();
    TablePlan plan = planner.plan(table, layout, identity.isPresent());
    ArchiveRecordSource source = new ArchiveRecordSource(new GenericReader(table), shape);
    return new TopicContents(
        identity,
        identity.isPresent()
            && PropertyUtil.propertyAsBoolean(table.properties(), ThawLayout.PREFER_ARCHIVE, false),
        BatchCodec.named(table.properties().get(ThawLayout.PRODUCER_CODEC)),
        identity.isPresent()
            ? ArchiveProgress.readWithLastFiles(table, () -> plan.lastFiles(any -> true)).coverage()
            : plan.edges().coverage(),
        plan::files,
        Optional.of(new TopicContents.Planned(plan, source.key())),
        new TableFiles(table.uuid(), shape.layout(), true, table.io(), source),
        ReplayFidelity.of(found, shape, plan.unplaced(), plan.filesToSurvey(), List.of()),
        identity.map(archive -> plan.storedSize(layout)),
        new SourceTable(
            identity.isPresent() ? SourceTable.Kind.ARCHIVE : SourceTable.Kind.FOREIGN,
            ((HasTableOperations) table).operations().current(),
            table.schema(),
            layout));
  }
}
