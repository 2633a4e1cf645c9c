package dev.thaw.storage.replay.changelog;

import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.replay.settings.AsOf;
import dev.thaw.storage.replay.settings.ChangeSettings;
import dev.thaw.storage.replay.settings.RebuildSettings;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.replay.settings.TableTopicSettings;
import dev.thaw.storage.replay.tabletopic.LedgerTable;
import dev.thaw.storage.table.layout.TableColumns;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;

/**
 * Reads a topic's settings, and holds them to what its changelog fixed at first use. Replicas with
 * different settings would otherwise undo each other's changes without end.
 */
record ChangelogContract(TableBinding source) {
  TableTopicSettings topic() {
    return source.tableTopic().orElseThrow();
  }

  ChangeSettings changes() {
    return topic().changes().orElseThrow();
  }

  RebuildSettings rebuild() {
    return source.settings().rebuild().orElse(RebuildSettings.FLAT_JSON).orFlatJson();
  }

  /** The changelog has the name that the topic's ledger would have. */
  TableIdentifier changelog() {
    return new LedgerTable(topic().ledgers(), source.topic(), InstantSource.system()).id();
  }

  Schema schema(Table table) {
    return topic().asOf().map(ref -> ref.schema(table)).orElse(table.schema());
  }

  /** Returns the field ids of the key's columns. */
  List<Integer> key(TableColumns columns) {
    List<Integer> ids =
        changes().key().isEmpty()
            ? columns.schema().identifierFieldIds().stream().sorted().toList()
            : changes().key().stream()
                .map(name -> columns.require(name, "changes.key").fieldId())
                .distinct()
                .toList();
    if (ids.isEmpty()) {
      throw new UnusableTableException(
          "table %s has no identifier fields. Name its key's columns, as in `changes: {key: [id]}`"
              .formatted(columns.table()));
    }
    return ids;
  }

  /** Lists only what is set, so that a later version can add settings. */
  Map<String, String> fixedSettings() {
    Map<String, String> fixed = new TreeMap<>(rebuild().fixedSettings());
    // The key's columns are compared by their ids, since they may be renamed.
    fixed.remove("rebuild.key.columns");
    source.settings().layout().columns().forEach((part, name) -> fixed.put(part.toString(), name));
    changes().where().ifPresent(where -> fixed.put("where", where));
    if (topic().asOf().orElse(null) instanceof AsOf.Ref ref) {
      fixed.put(ref.isTag() ? "as-of.tag" : "as-of.branch", ref.name());
    }
    return fixed;
  }

  /** A table may be renamed, or dropped and created again, but not both. */
  void check(ChangelogState state, Table table) {
    ChangelogState.Shape last = state.shape();
    boolean isSameTable = last.tableUuid().equals(table.uuid().toString());
    Optional<String> before = Optional.empty();
    if (!isSameTable && !last.table().equals(source.id().toString())) {
      before = Optional.of("the table " + last.table());
    } else if (topic().partitions().orElse(state.partitions()) != state.partitions()) {
      before = Optional.of("`partitions: %d`".formatted(state.partitions()));
    } else if (!fixedSettings().equals(state.settings())) {
      before = Optional.of("the settings " + new TreeMap<>(state.settings()));
    } else {
      Schema schema = schema(table);
      List<Integer> key = key(new TableColumns(table, schema));
      List<String> lastNames = names(SchemaParser.fromJson(last.schema()), last.key());
      if (!(isSameTable && key.equals(last.key())) && !names(schema, key).equals(lastNames)) {
        before = Optional.of("`changes.key: %s`".formatted(lastNames));
      }
    }
    if (before.isPresent()) {
      throw refusal(before.get());
    }
  }

  UnusableTableException refusal(String firstSettings) {
    return new UnusableTableException(
        "topic %s was first served with %s, and an offset must keep its meaning. Go back to that, or use another topic name. To start anew, stop Thaw, delete the topic and drop the table %s"
            .formatted(source.topic(), firstSettings, changelog()));
  }

  static List<String> names(Schema schema, List<Integer> fieldIds) {
    return fieldIds.stream().map(schema::findColumnName).toList();
  }
}
