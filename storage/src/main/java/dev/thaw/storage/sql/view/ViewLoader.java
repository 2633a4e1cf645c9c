package dev.thaw.storage.sql.view;

import dev.thaw.codec.columns.table.ColumnSources;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.kafka.SourceTopic;
import dev.thaw.storage.sql.hot.HotLog;
import dev.thaw.storage.sql.scratch.ScratchIO;
import dev.thaw.storage.sql.settings.ViewDefinition;
import dev.thaw.storage.sql.settings.ViewKind;
import dev.thaw.storage.table.layout.BoundLayout;
import dev.thaw.storage.table.layout.LayoutDetector;
import dev.thaw.storage.table.layout.TableColumns;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.util.Optional;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * Loads the views of one name: looks at Kafka and then at the table, and checks that they belong
 * together.
 */
public final class ViewLoader {
  private static final int MAX_ATTEMPTS = 20;

  private final ViewDefinition definition;
  private final ViewResources resources;

  /** Stands in while the topic has no table. */
  private final TableMetadata noTable = ThawLayout.emptyTable();

  private @Nullable ViewComposer composer;

  public ViewLoader(ViewDefinition definition, ViewResources resources) {
    this.definition = definition;
    this.resources =
        definition
            .topic()
            .flatMap(ViewDefinition.Topic::eraseWithin)
            .map(resources::erasingWithin)
            .orElse(resources);
  }

  /** Nothing if the view has no such table. Blocks. */
  public Optional<Table> load(ViewKind view) {
    if (view == ViewKind.COLDSET) {
      // Most need no turn, and so do not wait for a load from Kafka.
      Optional<Table> table = table();
      if (table.isEmpty()
          || foreignLayout(table.get()).flatMap(found -> found.layout().topic()).isEmpty()) {
        return table.map(
            real ->
                ReadOnlyTables.coldset(real, view + "." + definition.name(), resources.scratch()));
      }
    }
    return compose(view);
  }

  private synchronized Optional<Table> compose(ViewKind view) {
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      // The archiver commits before it trims, so the table has all that is below this log's start.
      Optional<HotLog> log =
          definition
              .topic()
              .filter(topic -> view != ViewKind.COLDSET)
              .flatMap(topic -> SourceTopic.find(resources.admin(), topic.name()))
              .map(HotLog::of);
      Optional<Table> table = view == ViewKind.HOTSET ? log.flatMap(this::tableOf) : table();
      if (log.isEmpty() && table.isEmpty()) {
        return Optional.empty();
      }
      if (view == ViewKind.MERGED) {
        definition
            .topic()
            .ifPresent(
                topic -> new CompletenessCheck(definition, topic, resources).require(log, table));
      }
      ViewComposer current = composer(table, log.isPresent());
      Optional<Table> loaded =
          switch (view) {
            case COLDSET -> current.coldset(table.orElseThrow());
            case HOTSET -> current.hotset(log.orElseThrow(), table);
            case MERGED -> current.merged(log, table);
          };
      if (loaded.isPresent()) {
        return loaded;
      }
    }
    throw new IllegalStateException(
        "Kafka dropped its records, or scratch files expired, faster than they could be read");
  }

  private ViewComposer composer(Optional<Table> table, boolean readsKafka) {
    TableMetadata source =
        table.map(real -> ((HasTableOperations) real).operations().current()).orElse(noTable);
    ViewDefinition.Topic topic = definition.topic().orElse(null);
    if (readsKafka
        && topic != null
        && !topic.archived()
        && !topic.columns().isTyped()
        && source.properties().containsKey(ColumnSources.PROPERTY)) {
      throw new UnusableTableException(
          "its table has typed columns, so give the topic the `key`, `value` and `columns` that it"
              + " is archived with");
    }
    FileIO io = new ScratchIO(resources.scratch(), table.map(Table::io));
    if (composer == null || !composer.refresh(source, io)) {
      composer =
          new ViewComposer(definition, resources, source, io, table.flatMap(this::foreignLayout));
    }
    return composer;
  }

  /** The table, unless it is that of another topic, or of an earlier one of this name. */
  private Optional<Table> tableOf(HotLog log) {
    return definition
        .table()
        .flatMap(resources::table)
        .filter(
            table ->
                !TopicIdentity.isRecordedIn(table)
                    || TopicIdentity.of(table).fits(log.topic().identity()));
  }

  private Optional<Table> table() {
    Optional<Table> table = definition.table().flatMap(resources::table);
    // Two topics' names can give the same table's name, and the other topic may not be listed.
    if (definition.topic().isPresent()
        && table.filter(TopicIdentity::isRecordedIn).isPresent()
        && !TopicIdentity.of(table.get()).topic().equals(definition.topic().get().name())) {
      throw new UnusableTableException(
          "table %s holds another topic. Set `table:` for topic %s"
              .formatted(table.get().name(), definition.topic().get().name()));
    }
    return table;
  }

  private Optional<BoundLayout> foreignLayout(Table table) {
    return definition
        .topic()
        .filter(topic -> !TopicIdentity.isRecordedIn(table))
        .map(
            topic ->
                LayoutDetector.foreign(
                    new TableColumns(table, table.schema()),
                    topic.read().layout(),
                    topic.read().needsTopicColumn(),
                    topic.name()));
  }
}
