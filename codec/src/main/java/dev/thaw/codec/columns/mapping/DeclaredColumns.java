package dev.thaw.codec.columns.mapping;

import dev.thaw.codec.columns.table.OwnedColumns;
import dev.thaw.codec.columns.table.RequiredColumn;
import dev.thaw.codec.columns.table.TypedTable;
import dev.thaw.codec.format.EncodedRecord;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The columns of {@code columns:} whose type does not depend on the data. For one thread. */
public final class DeclaredColumns {
  private final List<MappedColumn> columns;
  private final TypedTable table;
  private final EmbeddedJson embedded = new EmbeddedJson();
  private Map<String, MappedColumn> bySource = Map.of();
  private @Nullable OwnedColumns resolvedIn;

  public DeclaredColumns(List<MappedColumn> all, TypedTable table) {
    columns =
        all.stream().filter(column -> column.type().isPresent() && !column.isInPlace()).toList();
    this.table = table;
  }

  /** Whether a declared column takes the place of the column that the source would get. */
  public boolean fills(String source) {
    return !columns.isEmpty() && bySource().containsKey(source);
  }

  public Stream<RequiredColumn> requiredColumns() {
    return bySource().entrySet().stream()
        .map(entry -> new RequiredColumn(entry.getKey(), entry.getValue().declaredShape()));
  }

  /** Gives the row each column's value, except where the whole key or value is null. */
  public void values(
      EncodedRecord record, @Nullable Object key, @Nullable Object value, SourceValues row) {
    bySource()
        .forEach(
            (source, column) -> {
              boolean isHeader = column.from().root() == FieldPath.Root.HEADERS;
              Object whole = column.from().root() == FieldPath.Root.KEY ? key : value;
              Object found =
                  isHeader ? column.header(record) : column.from().valueIn(whole, embedded);
              if (isHeader || whole != null) {
                row.put(source, found == null ? null : column.cast(found, whole), false);
              }
            });
  }

  private Map<String, MappedColumn> bySource() {
    OwnedColumns owned = table.columns();
    if (owned != resolvedIn) {
      Map<String, MappedColumn> resolved = new LinkedHashMap<>();
      columns.forEach(column -> resolved.put(owned.sourceOfColumn(column.name()), column));
      bySource = resolved;
      resolvedIn = owned;
    }
    return bySource;
  }
}
