package dev.thaw.storage.sql.view;

import dev.thaw.storage.sql.scratch.ScratchFolder;
import dev.thaw.storage.sql.scratch.ScratchIO;
import dev.thaw.storage.sql.settings.ViewKind;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;

/** Makes a table safe to give to an engine: read-only, and without secrets. */
final class ReadOnlyTables {
  /** PyIceberg and others take storage credentials from a table's properties. */
  private static final Pattern SECRET =
      Pattern.compile(
          "(?i)secret|passw|token|credential|authorization|jaas|connection.?string"
              + "|(access|account|shared|sse|api|private)[-._]?key|cryption[-._]?key$");

  private ReadOnlyTables() {}

  /** Returns the real table, with its snapshots. */
  static Table coldset(Table table, String name, ScratchFolder scratch) {
    TableMetadata real = ((HasTableOperations) table).operations().current();
    MetadataJson json =
        new MetadataJson(real).set("properties", properties(real.properties(), scratch));
    FileIO io = new ScratchIO(scratch, Optional.of(table.io()));
    return table(ViewKind.COLDSET + "." + name, json.build(real.metadataFileLocation()), io);
  }

  static Map<String, String> properties(Map<String, String> real, ScratchFolder scratch) {
    Map<String, String> served = new TreeMap<>(real);
    served.keySet().removeIf(key -> SECRET.matcher(key).find());
    // Engines remove orphans and purge without a commit, and only this property stops them.
    served.put(TableProperties.GC_ENABLED, "false");
    // An engine writes its files before it learns that the commit is refused.
    String folder = scratch.refusedWrites().orElse(null);
    if (folder != null) {
      served.remove(TableProperties.WRITE_LOCATION_PROVIDER_IMPL);
      served.put(TableProperties.WRITE_DATA_LOCATION, folder);
      served.put(TableProperties.WRITE_METADATA_LOCATION, folder);
    }
    return served;
  }

  static Table table(String name, TableMetadata metadata, FileIO io) {
    return new BaseTable(new StaticTableOperations(metadata, io, null), name, report -> {});
  }
}
