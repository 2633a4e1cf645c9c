package dev.thaw.storage.replay.tabletopic;

import static dev.thaw.storage.Lake.text;
import static dev.thaw.testkit.LakeTable.row;

import dev.thaw.storage.Lake;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.replay.settings.OffsetSource;
import dev.thaw.storage.replay.settings.ReadSettings;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.replay.settings.TableTopicSettings;
import dev.thaw.storage.table.layout.LayoutSettings;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.TestSchemas;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.data.Record;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A table with the columns {@code id} and {@code n}, and a topic that has no settings. */
abstract class ServedTable {
  @TempDir Path folder;
  Lake lake;
  LakeTable table;
  OptionalInt partitions = OptionalInt.empty();
  Optional<OffsetSource> offsets = Optional.empty();

  @BeforeEach
  void open() {
    lake = new Lake(folder);
  }

  @AfterEach
  void close() {
    lake.close();
  }

  void create(int version) {
    table =
        lake.create(
            TestSchemas.of("id long, n int"),
            spec -> spec,
            Map.of(TableProperties.FORMAT_VERSION, "" + version));
  }

  void append(long... ids) {
    table.append(LongStream.of(ids).mapToObj(id -> row("id", id)).toList());
  }

  RowEditor edit(RowEditor.Mode mode) {
    return new RowEditor(table, mode);
  }

  static Predicate<Record> withId(long id) {
    return row -> row.getField("id").equals(id);
  }

  TableBinding binding() {
    return new TableBinding(
        "events",
        Lake.ID,
        new ReadSettings(LayoutSettings.DETECT, Optional.empty(), false),
        Optional.of(
            new TableTopicSettings(
                partitions, offsets, Optional.empty(), Namespace.of("coldset"))));
  }

  ReplaySnapshot view(ReplayService replica) {
    return Lake.view(replica, binding());
  }

  /** Starts a replica, reads the topic as lines such as {@code 3 {id:2,n:7}}, and stops it. */
  List<String> read() {
    try (ReplayService replica = lake.history()) {
      return lines(view(replica));
    }
  }

  /** Null fields are left out. */
  static List<String> lines(ReplaySnapshot view) {
    return Lake.replay(view).stream()
        .map(
            record ->
                record.offset()
                    + " "
                    + text(record.value()).replace("\"", "").replaceAll(",\\w+:null", ""))
        .toList();
  }
}
