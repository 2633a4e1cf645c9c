package dev.thaw.codec.mapping;

import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.codec.table.Need;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The columns of {@code columns:} whose type does not depend on the data. For one thread. */
public final class DeclaredColumns {
  private final List<MappedColumn> columns;
  private final EmbeddedJson embedded = new EmbeddedJson();

  public DeclaredColumns(List<MappedColumn> all) {
    columns =
        all.stream().filter(column -> column.type().isPresent() && !column.isInPlace()).toList();
  }

  public Stream<Need> needs() {
    return columns.stream().map(column -> new Need(column.name(), column.declaredShape()));
  }

  public void values(
      EncodedRecord record, @Nullable Object key, @Nullable Object value, SourceValues row) {
    for (MappedColumn column : columns) {
      Object whole = column.from().root() == FieldPath.Root.KEY ? key : value;
      Object found =
          column.from().root() == FieldPath.Root.HEADERS
              ? column.header(record)
              : column.from().valueIn(whole, embedded);
      if (found != null) {
        row.put(column.name(), column.cast(found, whole), false);
      }
    }
  }
}
