package dev.thaw.codec.connect;

import dev.thaw.codec.value.LogicalValue;
import dev.thaw.codec.value.StructValue;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Debezium's event for a row of a relational database. It is recognized even without a schema.
 *
 * @param connector such as {@code postgresql}
 */
public record ChangeEvent(StructValue fields, String connector) {
  private static final List<String> ROWS = List.of("after", "before");

  /** Returns null if the value is not a change event. */
  public static @Nullable ChangeEvent of(@Nullable Object value) {
    return (value instanceof LogicalValue envelope ? envelope.meaning() : value)
                instanceof StructValue event
            && event.get("op") instanceof String
            && event.get("source") instanceof StructValue source
            && source.get("connector") instanceof String connector
        ? new ChangeEvent(event, connector)
        : null;
  }

  /**
   * Whether the path, of names and indexes, leads to a column or into its array. What is in a
   * MongoDB document or a JSON column is not in Debezium's encodings.
   */
  public boolean isColumn(List<Object> path) {
    String start = path.size() < 2 ? "" : path.get(0).toString().toLowerCase(Locale.ROOT);
    return ROWS.contains(start)
        && fields.get(start) instanceof StructValue row
        && (path.size() == 2
            || (row.get(path.get(1).toString()) instanceof List
                && path.stream().skip(2).allMatch(Integer.class::isInstance)));
  }

  /** Returns the fields, with an {@link InvalidValue} for each value that Debezium lacked. */
  public StructValue withoutPlaceholders() {
    StructValue marked = fields;
    for (int i = 0; i < fields.size(); i++) {
      if (fields.value(i) instanceof StructValue row && ROWS.contains(fields.name(i))) {
        marked = marked.with(i, UnavailableValues.marked(row));
      }
    }
    return marked;
  }
}
