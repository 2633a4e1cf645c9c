package dev.thaw.storage.table.index;

import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.ThawLayout;
import java.util.List;
import org.apache.iceberg.Table;

/**
 * What a table's data files hold, by their manifests. Rows count until a rewrite has erased them.
 *
 * @param hasForms whether the table can store a value once
 * @param storedOnce the rows whose value is only in typed columns
 * @param keptBytes the other rows, tombstones among them
 */
public record StoredSize(long bytes, boolean hasForms, long storedOnce, long keptBytes) {

  public static StoredSize of(Table archive, List<IndexedFile> files) {
    return of(
        ThawLayout.bind(archive),
        files.stream().mapToLong(file -> file.file().fileSizeInBytes()).sum(),
        files.stream().mapToLong(file -> file.file().recordCount()).sum(),
        files.stream().mapToLong(file -> Math.max(0, file.storedOnce())).sum());
  }

  public static StoredSize of(TableLayout layout, long bytes, long rows, long storedOnce) {
    return new StoredSize(
        bytes, layout.form() != TableLayout.ABSENT, storedOnce, rows - storedOnce);
  }
}
