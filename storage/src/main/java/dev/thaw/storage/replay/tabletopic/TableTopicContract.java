package dev.thaw.storage.replay.tabletopic;

import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.replay.settings.OffsetSource;
import dev.thaw.storage.replay.settings.ReadSettings;
import dev.thaw.storage.replay.settings.RebuildSettings;
import dev.thaw.storage.replay.settings.TableTopicSettings;
import dev.thaw.storage.table.generic.FieldAccessor;
import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.LayoutDetector;
import dev.thaw.storage.table.layout.TableColumns;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.TypeUtil;
import org.jspecify.annotations.Nullable;

/** Settles a table topic's terms at first use, and afterwards holds the config to them. */
record TableTopicContract(String topic, ReadSettings read, TableTopicSettings settings) {
  private static final int MAX_TOPICS_NAMED = 10;

  LedgerEntry.Terms settle(Table table, Schema schema, @Nullable Snapshot snapshot) {
    TableColumns columns = new TableColumns(table, schema);
    boolean hasRowIds =
        TableUtil.formatVersion(table) >= 3 && (snapshot == null || snapshot.firstRowId() != null);
    OffsetSource offsets =
        settings
            .offsets()
            .orElseGet(
                () -> {
                  if (TopicIdentity.isRecordedIn(table)
                      || read.layout().writer().isPresent()
                      || LayoutDetector.find(columns, read.layout(), topic).isPresent()) {
                    return OffsetSource.of(OffsetSource.Kind.KAFKA_COLUMNS);
                  }
                  return OffsetSource.of(
                      hasRowIds ? OffsetSource.Kind.ROW_IDS : OffsetSource.Kind.APPEND_ORDER);
                });
    if (offsets.kind() == OffsetSource.Kind.ROW_IDS && !hasRowIds) {
      throw new UnusableTableException(
          "table %s has no row ids, which come with format version 3. Set `offsets: append-order`"
              .formatted(table.name()));
    }
    boolean original = offsets.kind() == OffsetSource.Kind.KAFKA_COLUMNS;
    String source =
        read.layout()
            .topicName()
            .orElseGet(
                () ->
                    original && !TopicIdentity.isRecordedIn(table)
                        ? sourceTopic(table, columns, snapshot)
                        : topic);
    return new LedgerEntry.Terms(
        table.uuid().toString(),
        offsets.toString(),
        original ? 0 : settings.partitions().orElse(1),
        source,
        records());
  }

  void check(LedgerEntry.Terms fixed, Table table, TableIdentifier ledger) {
    String change = null;
    if (!fixed.tableUuid().equals(table.uuid().toString())) {
      change = "another table than today's " + table.name();
    } else if (settings
        .offsets()
        .filter(offsets -> !offsets.toString().equals(fixed.offsets()))
        .isPresent()) {
      change = "`offsets` from " + fixed.offsets();
    } else if (fixed.partitions() > 0
        && settings.partitions().orElse(fixed.partitions()) != fixed.partitions()) {
      change = "`partitions: %d`".formatted(fixed.partitions());
    } else if (!read.layout().topicName().orElse(fixed.sourceTopic()).equals(fixed.sourceTopic())) {
      change = "`layout.topic-name: %s`".formatted(fixed.sourceTopic());
    } else if (!records().equals(fixed.records())) {
      change = "the settings " + new TreeMap<>(fixed.records());
    }
    if (change != null) {
      throw new UnusableTableException(
          "topic %s was first served with %s, and an offset must keep its record. Go back to that, or use another topic name. To start anew, stop Thaw, delete the topic and drop its ledger %s"
              .formatted(topic, change, ledger));
    }
  }

  RebuildSettings rebuild() {
    return read.rebuild().orElse(RebuildSettings.FLAT_JSON).orFlatJson();
  }

  /**
   * Only what is set is listed, so that a later version can add settings. A schema id may change.
   */
  private Map<String, String> records() {
    Map<String, String> records = new TreeMap<>();
    read.layout().writer().ifPresent(writer -> records.put("layout.writer", writer));
    read.layout().columns().forEach((column, name) -> records.put("layout." + column, name));
    rebuild().key().ifPresent(part -> list("rebuild.key.", part, records));
    rebuild().value().ifPresent(part -> list("rebuild.value.", part, records));
    return records;
  }

  private static void list(String prefix, RebuildSettings.Part part, Map<String, String> records) {
    part.format().ifPresent(format -> records.put(prefix + "format", format.toString()));
    part.message().ifPresent(message -> records.put(prefix + "message", message));
    if (!part.columns().isEmpty()) {
      records.put(prefix + "columns", String.join(",", part.columns()));
    }
    if (!part.prefix()) {
      records.put(prefix + "prefix", "false");
    }
  }

  /** The topic of this name if the table has it, or else the only one that it has. */
  private String sourceTopic(Table table, TableColumns columns, @Nullable Snapshot snapshot) {
    TableLayout layout = LayoutDetector.require(columns, read.layout(), topic).layout();
    if (layout.topic().isEmpty()) {
      return topic;
    }
    Schema projection = TypeUtil.select(columns.schema(), Set.of(layout.topic().get().column()));
    FieldAccessor cell = FieldAccessor.of(projection, layout.topic().get().column());
    Set<String> names = new TreeSet<>();
    GenericReader rows = new GenericReader(table);
    for (IndexedFile file : FileIndex.EMPTY.updated(table, snapshot, TableLayout.NONE).all()) {
      rows.read(
          file,
          projection,
          row -> {
            if (cell.get(row) instanceof String name
                && (names.size() < MAX_TOPICS_NAMED || name.equals(topic))) {
              names.add(name);
            }
          });
      if (names.contains(topic)) {
        return topic;
      }
    }
    if (names.size() != 1) {
      throw new UnusableTableException(
          "column %s of table %s has the topics %s. Say which one to serve as %s in `layout.topic-name`"
              .formatted(columns.name(layout.topic().get().column()), table.name(), names, topic));
    }
    return names.iterator().next();
  }
}
