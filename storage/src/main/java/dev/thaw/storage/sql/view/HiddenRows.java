package dev.thaw.storage.sql.view;

import java.util.Optional;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;

/**
 * The rows of a data file that a view must not show.
 *
 * @param deletes absent if no row is hidden, or if every row is
 */
record HiddenRows(long rows, Optional<DeleteFile> deletes) {
  static final HiddenRows NONE = new HiddenRows(0, Optional.empty());

  boolean hidesAll(DataFile file) {
    return rows == file.recordCount();
  }
}
