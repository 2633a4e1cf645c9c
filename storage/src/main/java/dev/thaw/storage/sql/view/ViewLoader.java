package dev.thaw.storage.sql.view;

import static java.util.Objects.requireNonNull;

import dev.thaw.codec.columns.table.ColumnSources;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.kafka.KafkaTopic;
import dev.thaw.storage.sql.hot.HotLog;
import dev.thaw.storage.sql.scratch.ScratchIO;
import dev.thaw.storage.sql.settings.ViewDefinition;
import dev.thaw.storage.sql.settings.ViewKind;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * Loads the views of one name. Each load reads Kafka's log bounds, loads the table, checks that the
 * two belong together, and has a {@link ViewComposer} choose the files.
 *
 * <p>The order matters. The archiver commits before it trims, so a table that is loaded after the
 * bounds has every record that was trimmed below them. Any thread may call. Loads that use the
 * composer run one at a time.
 */
public final class ViewLoader {
  private static final int MAX_ATTEMPTS = 20;

  private final ViewDefinition definition;
  private final ViewDefinition.@Nullable Topic topic;
  private final ViewResources resources;

  /** Stands in while the topic has no table. */
  private final TableMetadata noTable = ThawLayout.emptyTable();

  private @Nullable ViewComposer composer;
  private final @Nullable LatestComposer latest;

  public ViewLoader(ViewDefinition definition, ViewResources resources) {
    this.definition = definition;
    this.topic = definition.topic().orElse(null);
    this.resources =
        topic == null
            ? resources
            : topic.eraseWithin().map(resources::erasingWithin).orElse(resources);
    this.latest =
        topic != null && topic.latest().isPresent()
            ? new LatestComposer(definition.name(), topic, this.resources)
            : null;
  }

  /** Returns nothing if the view has no such table. Blocks. */
  public Optional<Table> load(ViewKind view) {
    if (view == ViewKind.COLDSET) {
      // Most coldset loads skip the lock, so they never wait for a Kafka read.
      Optional<Table> table = table();
      if (!TableKind.of(definition, table).mayHoldOtherTopics()) {
        return table.map(
            real -> ReadOnlyTables.coldset(real, definition.name(), resources.scratch()));
      }
    }
    return compose(view);
  }

  /** Frees the local disk space that it holds, without waiting for a load under way. */
  public void release() {
    if (latest != null) {
      CompletableFuture.runAsync(this::closeLatest);
    }
  }

  private synchronized void closeLatest() {
    requireNonNull(latest).close();
  }

  private synchronized Optional<Table> compose(ViewKind view) {
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      Optional<Table> latestRows =
          view == ViewKind.LATEST ? requireNonNull(latest).realTable() : Optional.empty();
      Optional<HotLog> log =
          topic == null || view == ViewKind.COLDSET
              ? Optional.empty()
              : KafkaTopic.find(resources.admin(), topic.name()).map(HotLog::of);
      Optional<Table> table = view == ViewKind.HOTSET ? log.flatMap(this::tableOf) : table();
      if (log.isEmpty() && table.isEmpty()) {
        return Optional.empty();
      }
      if ((view == ViewKind.MERGED || view == ViewKind.LATEST) && topic != null) {
        new CompletenessCheck(definition, topic, resources).require(log, table);
      }
      ViewComposer current = composer(table, log.isPresent());
      Optional<Table> loaded =
          switch (view) {
            case COLDSET -> current.coldset(table.orElseThrow());
            case HOTSET -> current.hotset(log.orElseThrow(), table);
            case MERGED -> current.merged(log, table);
            case LATEST ->
                current
                    .merged(log, table)
                    .flatMap(
                        merged ->
                            requireNonNull(latest)
                                .compose(latestRows, table.orElse(merged), merged));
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
          new ViewComposer(definition, resources, source, io, TableKind.of(definition, table));
    }
    return composer;
  }

  /** Loads the table, unless it is the archive of another topic, even one with the same name. */
  private Optional<Table> tableOf(HotLog log) {
    TopicIdentity live = log.topic().identity();
    return definition
        .table()
        .flatMap(resources::table)
        .filter(table -> TopicIdentity.find(table).stream().allMatch(found -> found.fits(live)));
  }

  private Optional<Table> table() {
    Optional<Table> table = definition.table().flatMap(resources::table);
    // Two topic names can map to one table name, and the other topic may not be in the config.
    if (topic != null && table.isPresent()) {
      String held = TopicIdentity.find(table.get()).map(TopicIdentity::topic).orElse(topic.name());
      if (!held.equals(topic.name())) {
        throw new UnusableTableException(
            "table %s holds another topic. Set `table:` for topic %s"
                .formatted(table.get().name(), topic.name()));
      }
    }
    return table;
  }
}
