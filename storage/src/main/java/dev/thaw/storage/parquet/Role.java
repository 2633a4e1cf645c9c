package dev.thaw.storage.parquet;

import dev.thaw.storage.layout.Layout;
import java.util.Map;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** The columns that a record is framed from. */
enum Role {
  OFFSET(Layout::offset),
  TIMESTAMP(Layout::timestamp),
  TIMESTAMP_TYPE(Layout::timestampType),
  LEADER_EPOCH(Layout::leaderEpoch),
  KEY(Layout::key),
  VALUE(Layout::value),
  HEADER_KEY(Layout::headerKey),
  HEADER_VALUE(Layout::headerValue),
  HEADER_KEY_BYTES(Layout::headerKeyBytes);

  @SuppressWarnings("ImmutableEnumChecker") // A method reference has no state.
  private final ToIntFunction<Layout> fieldId;

  Role(ToIntFunction<Layout> fieldId) {
    this.fieldId = fieldId;
  }

  int fieldId(Layout layout) {
    return fieldId.applyAsInt(layout);
  }

  /** Whether a file without this column says all the same what its records are. */
  boolean mayBeMissing(Layout layout) {
    // A table gets the bytes of keys only when it needs them, so its older files lack them.
    return this == HEADER_KEY_BYTES || fieldId(layout) == Layout.ABSENT;
  }

  /** Its column, if the values are what they seem. The generic reader judges any other. */
  @Nullable Leaf find(Map<Integer, Leaf> leaves, Layout layout) {
    Leaf leaf = leaves.get(fieldId(layout));
    return leaf != null && accepts(leaf, layout) ? leaf : null;
  }

  private boolean accepts(Leaf leaf, Layout layout) {
    return switch (this) {
      case TIMESTAMP_TYPE -> (leaf.isWholeNumber() || leaf.isBinary()) && leaf.maxRepetition() == 0;
      case OFFSET, LEADER_EPOCH -> leaf.isWholeNumber() && leaf.maxRepetition() == 0;
      // A bare number is milliseconds only where the table's column is a number too.
      case TIMESTAMP ->
          (leaf.isWholeNumber()
                  ? layout.ticksPerMilli() == 1
                  : leaf.width() > 0 && leaf.meaning() == Leaf.Meaning.TIMESTAMP)
              && leaf.maxRepetition() == 0;
      case KEY, VALUE -> leaf.isBinary() && leaf.maxRepetition() == 0;
      case HEADER_KEY, HEADER_VALUE, HEADER_KEY_BYTES ->
          leaf.isBinary() && leaf.maxRepetition() == 1;
    };
  }
}
