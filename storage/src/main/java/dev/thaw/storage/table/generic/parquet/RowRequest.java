package dev.thaw.storage.table.generic.parquet;

import java.util.Set;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;

/**
 * What to read of a data file.
 *
 * @param start with {@code length}, the split: the row groups that begin in these bytes
 * @param filter rows that it excludes may be left out. Its columns must be in the projection.
 * @param rawText the string fields that give a ByteBuffer, and no error, where they are not UTF-8
 */
public record RowRequest(
    long start, long length, Schema projection, Expression filter, Set<Integer> rawText) {
  public static RowRequest ofWhole(ContentFile<?> file, Schema projection, Expression filter) {
    return new RowRequest(0, file.fileSizeInBytes(), projection, filter, Set.of());
  }

  public RowRequest withProjection(Schema other) {
    return new RowRequest(start, length, other, filter, rawText);
  }
}
