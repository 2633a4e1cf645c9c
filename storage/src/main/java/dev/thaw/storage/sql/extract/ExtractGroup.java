package dev.thaw.storage.sql.extract;

import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/**
 * Extracts that have the same Parquet schema. A column's type may be narrower than the table's, and
 * a struct may lack fields, so the engine must cast them. The fields of a struct have the table's
 * current names.
 *
 * @param columnIds the table's columns that the files have. The other wanted columns are null.
 * @param hasDeletedRows whether {@link #IS_LIVE} is false in any row
 */
public record ExtractGroup(List<Path> files, Set<Integer> columnIds, boolean hasDeletedRows) {
  /** The boolean column that every extract has. It is false for a deleted row. */
  public static final String IS_LIVE = "is_live";

  /** Returns the name of a table's column in an extract. */
  public static String columnName(int fieldId) {
    return "f" + fieldId;
  }
}
