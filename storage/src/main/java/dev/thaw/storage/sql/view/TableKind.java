package dev.thaw.storage.sql.view;

import static org.apache.iceberg.types.Types.NestedField.optional;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.codec.SchemaRegistry;
import dev.thaw.storage.replay.settings.ReadSettings;
import dev.thaw.storage.sql.hot.ArchiveRowWriter;
import dev.thaw.storage.sql.hot.ForeignRowWriter;
import dev.thaw.storage.sql.hot.HotConsumerPool;
import dev.thaw.storage.sql.hot.HotLog;
import dev.thaw.storage.sql.hot.HotRowWriter;
import dev.thaw.storage.sql.settings.ViewDefinition;
import dev.thaw.storage.sql.view.ExactFiles.ExactFile;
import dev.thaw.storage.table.layout.BoundLayout;
import dev.thaw.storage.table.layout.LayoutDetector;
import dev.thaw.storage.table.layout.TableColumns;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.layout.TopicIdentity;
import dev.thaw.storage.table.offsets.TableOffsets;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;

/** All that the views do differently for Thaw's archive and for another writer's table. */
sealed interface TableKind {
  /** A missing table counts as an archive. So does a table with no topic, which is served as is. */
  static TableKind of(ViewDefinition definition, Optional<Table> table) {
    ViewDefinition.Topic topic = definition.topic().orElse(null);
    if (topic == null || table.isEmpty() || TopicIdentity.isRecordedIn(table.get())) {
      return new Archive(new ExactFiles(topic != null && topic.columns().isTyped()));
    }
    TableColumns columns = new TableColumns(table.get(), table.get().schema());
    ReadSettings read = topic.read();
    return new Foreign(
        LayoutDetector.foreign(columns, read.layout(), read.needsTopicColumn(), topic.name()));
  }

  default boolean mayHoldOtherTopics() {
    return false;
  }

  TableLayout layout(Table shadow);

  /** Gives a new shadow table the columns that Kafka's records are written to. */
  TableMetadata withHotSchema(MetadataJson shadow, Schema real);

  HotRowWriter rowWriter(Table shadow, ColumnSettings columns, SchemaRegistry registry);

  CoverageComparison coverage(Table table, Supplier<TableOffsets> scanOffsets);

  /** Returns the table's files that hotset can use in place of records from Kafka. */
  default List<ExactFile> exactFiles(Table table, HotLog log, HotConsumerPool consumers) {
    return List.of();
  }

  /** Whether Thaw chooses the table's typed columns, and may replace one with another. */
  default boolean hasOwnColumns() {
    return false;
  }

  record Archive(ExactFiles exact) implements TableKind {
    @Override
    public TableLayout layout(Table shadow) {
      return ThawLayout.bind(shadow);
    }

    @Override
    public TableMetadata withHotSchema(MetadataJson shadow, Schema real) {
      return shadow.viewSchema(real).build();
    }

    @Override
    public HotRowWriter rowWriter(Table shadow, ColumnSettings columns, SchemaRegistry registry) {
      return new ArchiveRowWriter(shadow, columns, registry);
    }

    @Override
    public CoverageComparison coverage(Table table, Supplier<TableOffsets> scanOffsets) {
      return CoverageComparison.ofArchive(table);
    }

    @Override
    public List<ExactFile> exactFiles(Table table, HotLog log, HotConsumerPool consumers) {
      return exact.of(table, log, consumers);
    }

    @Override
    public boolean hasOwnColumns() {
      return true;
    }
  }

  record Foreign(BoundLayout bound) implements TableKind {
    @Override
    public boolean mayHoldOtherTopics() {
      return bound.layout().topic().isPresent();
    }

    @Override
    public TableLayout layout(Table shadow) {
      return bound.layout();
    }

    @Override
    public TableMetadata withHotSchema(MetadataJson shadow, Schema real) {
      TableMetadata metadata = shadow.viewSchema(MetadataJson.allOptional(real)).build();
      if ((bound.layout().typedKey().isEmpty() && bound.layout().typedValue().isEmpty())
          || metadata.schema().caseInsensitiveFindField(ThawLayout.ERROR) != null) {
        return metadata;
      }
      int id = metadata.lastColumnId() + 1;
      Schema error = new Schema(optional(id, ThawLayout.ERROR, Types.StringType.get()));
      return metadata.updateSchema(TypeUtil.join(metadata.schema(), error));
    }

    @Override
    public HotRowWriter rowWriter(Table shadow, ColumnSettings columns, SchemaRegistry registry) {
      // Another tool's copy of an archive still has Thaw's layout.
      return bound.writer().equals(ThawLayout.NAME)
          ? new ArchiveRowWriter(shadow, columns, registry)
          : new ForeignRowWriter(shadow, bound.layout(), columns, registry);
    }

    @Override
    public CoverageComparison coverage(Table table, Supplier<TableOffsets> scanOffsets) {
      return CoverageComparison.ofFiles(scanOffsets.get());
    }
  }
}
