package dev.thaw.storage.replay.filter;

import dev.thaw.codec.columns.mapping.FieldPath;
import dev.thaw.storage.condition.SqlValues;
import dev.thaw.storage.condition.StoredColumn;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** Where a condition's field is found. */
sealed interface BoundField {
  /** The column that statistics and searches can use. */
  default Optional<StoredColumn> stored() {
    return Optional.empty();
  }

  /** Some value that the field can have, if its type is known. */
  default @Nullable Object example() {
    return null;
  }

  /** A part of the record itself. */
  record Part(RecordPart part, Optional<StoredColumn> stored) implements BoundField {
    @Override
    public Object example() {
      return part.example();
    }
  }

  /** The last header of that name. */
  record Header(String name) implements BoundField {
    @Override
    public Object example() {
      return ByteBuffer.allocate(0);
    }
  }

  /** {@code kafka_error}. */
  record DecodeError(Optional<StoredColumn> stored) implements BoundField {
    @Override
    public Object example() {
      return ByteBuffer.allocate(0);
    }
  }

  /**
   * A typed column.
   *
   * @param below the map keys, and the fields inside them, that follow the column
   * @param type of what lies at the end of those
   * @param path where a record has the field
   */
  record Column(
      int fieldId, List<String> below, Type type, Optional<StoredColumn> stored, FieldPath path)
      implements BoundField {
    @Override
    public Object example() {
      return SqlValues.exampleOf(type);
    }
  }

  /**
   * A field for which no table has a column. Each value is compared by its own type.
   *
   * @param isTime whether it is compared only with times, so that its text is read as one
   */
  record Untyped(FieldPath path, boolean isTime) implements BoundField {}
}
