package dev.thaw.codec.connect;

import dev.thaw.codec.value.Logical;
import dev.thaw.codec.value.Struct;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A record of Debezium's for a row of a relational database, which says so even without a schema.
 *
 * @param connector such as {@code postgresql}
 */
public record ChangeEvent(Struct fields, String connector) {
  private static final List<String> ROWS = List.of("after", "before");

  /** Null for any other value. */
  public static @Nullable ChangeEvent of(@Nullable Object value) {
    return (value instanceof Logical envelope ? envelope.meaning() : value) instanceof Struct event
            && event.get("op") instanceof String
            && event.get("source") instanceof Struct source
            && source.get("connector") instanceof String connector
        ? new ChangeEvent(event, connector)
        : null;
  }

  /**
   * Whether a column has the value, or an array in one. What is in a header, a MongoDB document or
   * a JSON column is not in Debezium's encodings.
   */
  public boolean hasColumnValue(Object value) {
    for (String name : ROWS) {
      if (fields.get(name) instanceof Struct row) {
        for (int i = 0; i < row.size(); i++) {
          if (value.equals(row.value(i))
              || (row.value(i) instanceof List<?> array && array.contains(value))) {
            return true;
          }
        }
      }
    }
    return false;
  }

  /** Its fields, with {@link Invalid} for each value that Debezium did not have. */
  public Struct withoutPlaceholders() {
    Struct marked = fields;
    for (int i = 0; i < fields.size(); i++) {
      if (fields.value(i) instanceof Struct row && ROWS.contains(fields.name(i))) {
        marked = marked.with(i, UnavailableValues.marked(row));
      }
    }
    return marked;
  }
}
