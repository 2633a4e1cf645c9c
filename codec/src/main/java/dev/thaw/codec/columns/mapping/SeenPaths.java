package dev.thaw.codec.columns.mapping;

import dev.thaw.codec.columns.table.ColumnNames;
import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.codec.value.LogicalValue;
import dev.thaw.codec.value.StructValue;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The paths that some records have, and the mapped columns that have found nothing in them. */
public final class SeenPaths {
  private static final int MAX_PATHS = 10_000;
  private static final int MAX_DEPTH = 10;

  private final EmbeddedJson embedded = new EmbeddedJson();
  private final Set<String> paths = new LinkedHashSet<>();
  private final List<MappedColumn> unmatched;

  public SeenPaths(List<MappedColumn> columns) {
    unmatched = new ArrayList<>(columns);
  }

  public void add(EncodedRecord record, @Nullable Object key, @Nullable Object value) {
    record.headers().forEach(header -> collect("headers." + header.key(), null, 0));
    collect("key", key, 0);
    collect("value", value, 0);
    unmatched.removeIf(
        column ->
            switch (column.from().root()) {
              case KEY -> column.from().valueIn(key, embedded) != null;
              case VALUE ->
                  column.isInPlace()
                      ? NestedTypes.finds(column.from().steps(), value)
                      : column.from().valueIn(value, embedded) != null;
              case HEADERS -> paths.contains(column.from().toString());
            });
  }

  /** Returns the columns whose paths no record has. A field that was only null counts as there. */
  public List<MappedColumn> unmatched() {
    return unmatched.stream().filter(column -> column.isInPlace() || !has(column.from())).toList();
  }

  private boolean has(FieldPath path) {
    String wanted = path.toString();
    return path.root() == FieldPath.Root.HEADERS
        ? paths.contains(wanted)
        : paths.stream().anyMatch(seen -> ColumnNames.isSpelledAlike(seen, wanted));
  }

  public Set<String> paths() {
    return paths;
  }

  private void collect(String path, @Nullable Object value, int depth) {
    if (paths.size() >= MAX_PATHS || depth > MAX_DEPTH) {
      return;
    }
    paths.add(path);
    if (value instanceof LogicalValue logical) {
      collect(path, logical.meaning(), depth);
    } else if (value instanceof String text) {
      collect(path, embedded.parse(text), depth);
    } else if (value instanceof List<?> list && !list.isEmpty()) {
      collect(path + FieldPath.step(0), list.get(0), depth + 1);
    } else if (value instanceof StructValue struct) {
      for (int i = 0; i < struct.size(); i++) {
        collect(path + FieldPath.step(struct.name(i)), struct.value(i), depth + 1);
      }
    }
  }
}
