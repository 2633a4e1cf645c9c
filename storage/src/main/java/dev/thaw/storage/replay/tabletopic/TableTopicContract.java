package dev.thaw.storage.replay.tabletopic;

import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.replay.settings.OffsetSource;
import dev.thaw.storage.replay.settings.OffsetSource.Kind;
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
import java.util.List;
import java.util.Map;
import java.util.Optional;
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

/** Fixes a table topic's offsets and records at first use, and then holds the config to them. */
record TableTopicContract(String topic, ReadSettings read, TableTopicSettings settings) {
  private static final int MAX_TOPICS_NAMED = 10;

  LedgerEntry.FixedSettings fix(Table table, Schema schema, @Nullable Snapshot snapshot) {
    TableColumns columns = new TableColumns(table, schema);
    boolean hasRowIds =
        TableUtil.formatVersion(table) >= 3 && (snapshot == null || snapshot.firstRowId() != null);
    OffsetSource offsets =
        settings.offsets().orElseGet(() -> OffsetSource.of(best(table, columns)));
    if (offsets.kind() == Kind.ROW_IDS && !hasRowIds) {
      throw new UnusableTableException(
          "table %s has no row ids, which come with format version 3. Set `offsets: append-order`"
              .formatted(table.name()));
    }
    boolean original = offsets.kind() == Kind.KAFKA_COLUMNS;
    boolean foreign = original && !TopicIdentity.isRecordedIn(table);
    Optional<String> named = read.layout().topicName();
    String source = named.orElseGet(() -> foreign ? sourceTopic(table, columns, snapshot) : topic);
    return new LedgerEntry.FixedSettings(
        table.uuid().toString(),
        offsets.toString(),
        original ? 0 : settings.partitions().orElse(1),
        source,
        records());
  }

  private Kind best(Table table, TableColumns columns) {
    if (TopicIdentity.isRecordedIn(table)
        || read.layout().writer().isPresent()
        || LayoutDetector.find(columns, read.layout(), topic).isPresent()) {
      return Kind.KAFKA_COLUMNS;
    }
    return Kind.APPEND_ORDER;
  }

  void check(LedgerEntry.FixedSettings fixed, Table table, TableIdentifier ledger) {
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

  /** Tells a user where the offsets come from, and the way out if that hides updates. */
  List<String> notes(LedgerEntry.FixedSettings fixed, TableIdentifier ledger) {
    String source =
        "offsets come from %s, as its ledger %s has them".formatted(fixed.offsets(), ledger);
    return fixed.kind().followsRows()
        ? List.of(source)
        : List.of(
            source,
            "an update that leaves a row's offset as it is changes the record there, and sends no"
                + " new one. To get every update, serve the table under a new topic name, with"
                + " `offsets: append-order`");
  }

  RebuildSettings rebuild() {
    return read.rebuild().orElse(RebuildSettings.FLAT_JSON).orFlatJson();
  }

  /** Lists only what is set, so that a later version can add settings. A schema id may change. */
  private Map<String, String> records() {
    Map<String, String> records = new TreeMap<>(rebuild().fixedSettings());
    read.layout().writer().ifPresent(writer -> records.put("layout.writer", writer));
    read.layout().columns().forEach((column, name) -> records.put("layout." + column, name));
    return records;
  }

  /** Returns the topic of this name if the table has it, or else the only topic that it has. */
  private String sourceTopic(Table table, TableColumns columns, @Nullable Snapshot snapshot) {
    TableLayout layout = LayoutDetector.require(columns, read.layout(), topic).layout();
    if (layout.topic().isEmpty()) {
      return topic;
    }
    Schema projection = TypeUtil.select(columns.schema(), Set.of(layout.topic().get().column()));
    FieldAccessor column = FieldAccessor.of(projection, layout.topic().get().column());
    Set<String> names = new TreeSet<>();
    GenericReader rows = new GenericReader(table);
    for (IndexedFile file : FileIndex.EMPTY.updated(table, snapshot, TableLayout.NONE).all()) {
      rows.read(
          file,
          projection,
          row -> {
            if (column.get(row) instanceof String name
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
