package dev.thaw.storage.replay.changelog;

import static dev.thaw.storage.Lake.text;
import static dev.thaw.testkit.LakeTable.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.storage.Lake;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.replay.load.BadRows;
import dev.thaw.storage.replay.settings.AsOf;
import dev.thaw.storage.replay.settings.ChangeSettings;
import dev.thaw.storage.replay.settings.ReadSettings;
import dev.thaw.storage.replay.settings.RebuildSettings;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.replay.settings.TableTopicSettings;
import dev.thaw.storage.table.layout.LayoutSettings;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestSchemas;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A table of ids and names, the settings of its topic, and a consumer of that topic. */
abstract class ChangesFixture {
  static final TableIdentifier CHANGELOG = TableIdentifier.of("coldset", "thaw_ledger_events");

  Lake lake;
  LakeTable table;
  ReplayService replica;

  TableIdentifier tableId = Lake.ID;
  OptionalInt partitions = OptionalInt.empty();
  Optional<AsOf> asOf = Optional.empty();
  Optional<RebuildSettings> rebuild = Optional.empty();
  LayoutSettings layout = LayoutSettings.DETECT;
  Optional<ChangeSettings> changes =
      Optional.of(new ChangeSettings(List.of("id"), Optional.empty()));

  /** All that the consumer has had. */
  final List<SeenRecord> consumed = new ArrayList<>();

  @BeforeEach
  void open(@TempDir Path folder) {
    lake = new Lake(folder);
    replica = lake.history();
  }

  @AfterEach
  void close() {
    lake.close();
  }

  void create() {
    create("id long, name string", Map.of());
  }

  void create(String schema, Map<String, String> properties) {
    table = lake.create(TestSchemas.of(schema), spec -> spec, properties);
  }

  static Map<String, String> format(int version) {
    return Map.of(TableProperties.FORMAT_VERSION, "" + version);
  }

  /** Appends one file. Rows are written as {@code 1=Ann}. */
  DataFile append(String... rows) {
    return table.append(rows(rows)).get(0);
  }

  /** Replaces a file, as copy-on-write does. */
  DataFile rewrite(DataFile file, String... rows) {
    DataFile added = table.write(rows(rows)).get(0);
    OverwriteFiles overwrite = table.table().newOverwrite();
    overwrite.deleteFile(file).addFile(added).commit();
    return added;
  }

  static List<Map<String, Object>> rows(String... rows) {
    return Stream.of(rows)
        .map(each -> each.split("=", 2))
        .map(each -> row("id", each[0].isEmpty() ? null : Long.valueOf(each[0]), "name", each[1]))
        .toList();
  }

  TableBinding source() {
    return new TableBinding(
        "events",
        tableId,
        new ReadSettings(layout, rebuild, false),
        Optional.of(
            new TableTopicSettings(
                partitions, Optional.empty(), asOf, Namespace.of("coldset"), changes)));
  }

  ReplaySnapshot view() {
    return Lake.view(replica, source());
  }

  void restart() {
    replica.close();
    replica = lake.history();
  }

  Table changelog() {
    return lake.catalog.loadTable(CHANGELOG);
  }

  BadRows badRows() {
    return view().contents().fidelity().badRows().orElseThrow();
  }

  /** Returns the new records, and checks that all the earlier ones are as they were. */
  List<SeenRecord> pollRecords() {
    List<SeenRecord> all = new ArrayList<>(Lake.replay(view()));
    for (SeenRecord earlier : consumed) {
      assertThat(all.remove(earlier)).as("%s is still there", earlier).isTrue();
    }
    consumed.addAll(all);
    return all;
  }

  /** Returns the new records as {@code 1=Ann}, and tombstones as {@code 1=null}. */
  List<String> poll() {
    return pollRecords().stream().map(ChangesFixture::show).toList();
  }

  static String show(SeenRecord record) {
    return text(record.key())
        + "="
        + String.valueOf(text(record.value()))
            .replaceFirst("^\\{\"id\":\\d+,\"name\":\"([^\"]*)\"}$", "$1");
  }

  void assertRefused(String message) {
    restart();
    assertThatThrownBy(this::view).rootCause().hasMessageContaining(message);
  }
}
