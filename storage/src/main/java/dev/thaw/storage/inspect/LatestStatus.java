package dev.thaw.storage.inspect;

import dev.thaw.codec.SchemaRegistry;
import dev.thaw.codec.columns.table.ColumnChanges;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.latest.ChangeSource;
import dev.thaw.storage.latest.KeyColumns;
import dev.thaw.storage.latest.LatestColumns;
import dev.thaw.storage.latest.LatestLayout;
import dev.thaw.storage.latest.LatestSettings;
import dev.thaw.storage.latest.LatestState;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.retype.InMemoryTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.TypeUtil;

/**
 * How far a topic's real table of latest rows is, and which records it could not use.
 *
 * @param lag the archived offsets that the table lacks
 * @param isBuilt false while an archiver has yet to build the table, or to build it again
 * @param fault what keeps an archiver from updating it
 */
public record LatestStatus(
    String topic,
    TableIdentifier table,
    boolean isBuilt,
    long lag,
    LatestState.BadRecords bad,
    Optional<String> fault) {
  /** Blocks, and changes nothing. The topic must have latest rows. */
  public static LatestStatus of(Catalog catalog, ArchivedTopic topic, SchemaRegistry registry) {
    LatestSettings settings = topic.latest().orElseThrow();
    Optional<LatestState> state = Optional.empty();
    Optional<String> fault = Optional.empty();
    long lag = 0;
    try {
      Optional<Table> latest = load(catalog, settings.table());
      latest.ifPresent(table -> LatestLayout.require(table, topic.name()));
      Table archive = load(catalog, topic.table()).orElse(null);
      if (archive != null) {
        ChangeSource source =
            ChangeSource.of(
                topic.name(),
                archive,
                archive,
                FileIndex.EMPTY,
                settings,
                topic.columns(),
                registry);
        state = latest.flatMap(source::stateOf);
        lag = source.archivedFrom(state.map(LatestState::ends).orElse(List.of()));
        if (lag > 0
            && ColumnChanges.of(((HasTableOperations) archive).operations().current())
                .pending()
                .isEmpty()) {
          KeyColumns.ids(source.columns(), settings.key());
        }
      }
    } catch (RuntimeException e) {
      fault = Optional.of(ErrorCauses.describe(e));
    }
    return new LatestStatus(
        topic.name(),
        settings.table(),
        state.isPresent(),
        lag,
        state.map(LatestState::bad).orElse(LatestState.BadRecords.NONE),
        fault);
  }

  /** Throws unless a table with the sample's columns would have those of the topic's key. */
  public static void requireKey(ArchivedTopic topic, ColumnSample sample) {
    Schema schema = TypeUtil.join(ThawLayout.SCHEMA, new Schema(sample.columns()));
    KeyColumns.ids(
        new LatestColumns(InMemoryTable.ofNew(), schema, topic.columns()),
        topic.latest().orElseThrow().key());
  }

  /** Says in a sentence each what is wrong with some records. */
  public List<String> notices() {
    List<String> notices = new ArrayList<>();
    if (bad.withoutKey() > 0) {
      notices.add(
          String.format(
              Locale.ROOT,
              "records that changed no row, for lack of a usable key: %,d",
              bad.withoutKey()));
    }
    if (bad.undecoded() > 0) {
      notices.add(
          String.format(
              Locale.ROOT,
              "records that could not be decoded in full, whose rows have a kafka_error: %,d",
              bad.undecoded()));
    }
    return notices;
  }

  private static Optional<Table> load(Catalog catalog, TableIdentifier id) {
    return catalog.tableExists(id) ? Optional.of(catalog.loadTable(id)) : Optional.empty();
  }
}
