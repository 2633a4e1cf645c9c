package dev.thaw.storage.latest;

import dev.thaw.storage.table.digest.Digest;
import org.jspecify.annotations.Nullable;

/**
 * What one record does to the latest rows.
 *
 * @param key the row's identity, or null for a change that does not name one row
 * @param place where the record is stored, as {@link RowPlaces} numbers it
 * @param recordKey a hash of the record's own key if columns identify the rows, or else 0
 * @param unavailable the columns whose values Debezium left out, as {@link UnavailableColumns} bits
 * @param formerKey the key that the row had, if this change gave it another and lacks some values
 */
record Change(
    Kind kind,
    @Nullable Digest key,
    ChangeOrder order,
    long place,
    long recordKey,
    long unavailable,
    @Nullable Digest formerKey) {
  enum Kind {
    ROW,
    REMOVAL,
    /**
     * Where columns identify the rows, it removes those that had its record key, and its key if
     * any.
     */
    RECORD_KEY_REMOVAL,
    TRUNCATION
  }
}
