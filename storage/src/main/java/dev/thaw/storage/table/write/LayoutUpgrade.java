package dev.thaw.storage.table.write;

import dev.thaw.codec.columns.table.CommitRetry;
import dev.thaw.storage.table.layout.LayoutVersion;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.ThawLayout;
import java.util.Map;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.types.Types;

/** Takes a table to layout version 2, which others may be doing too. */
final class LayoutUpgrade {

  private LayoutUpgrade() {}

  /** Gives headers the field for keys that are not UTF-8. It may refresh the table. */
  static void addHeaderKeyBytes(Table table) {
    // If a commit that failed has landed after all, the next attempt finds nothing missing.
    CommitRetry.SCHEMA_CHANGE.run(table, () -> commitWhatIsMissing(table));
  }

  /** Adds the field and raises the version together, so that no older Thaw ignores the field. */
  private static void commitWhatIsMissing(Table table) {
    TableOperations operations = ((HasTableOperations) table).operations();
    TableMetadata base = operations.current();
    TableMetadata wanted = base;
    TableLayout layout = ThawLayout.bind(table);
    if (layout.headerKeyBytes() == TableLayout.ABSENT) {
      String headers = base.schema().findColumnName(layout.headers());
      UpdateSchema update = table.updateSchema();
      update.addColumn(headers, ThawLayout.HEADER_KEY_BYTES, Types.BinaryType.get());
      wanted = wanted.updateSchema(update.apply());
    }
    // The shadow table of a SQL view records no version if its topic has no table yet.
    if (LayoutVersion.FIRST.equals(base.properties().get(LayoutVersion.PROPERTY))) {
      wanted =
          TableMetadata.buildFrom(wanted)
              .setProperties(Map.of(LayoutVersion.PROPERTY, LayoutVersion.WITH_KEY_BYTES))
              .build();
    }
    if (wanted != base) {
      operations.commit(base, wanted);
    }
  }
}
