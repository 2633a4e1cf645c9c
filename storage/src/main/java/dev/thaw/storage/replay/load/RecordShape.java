package dev.thaw.storage.replay.load;

import dev.thaw.storage.table.generic.RowConverter;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.TypedPayload;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.Schema;

/** All that it takes to turn a table's rows into records, under one schema. */
public record RecordShape(
    TableLayout layout,
    Schema projection,
    RowConverter converter,
    Optional<PayloadEncoding> key,
    Optional<PayloadEncoding> value) {
  public boolean isRebuilt() {
    return key.isPresent() || value.isPresent();
  }

  /** Tells a user how keys and values are rebuilt. */
  public List<String> notes() {
    List<String> notes = new ArrayList<>();
    describe("keys", layout.key(), layout.typedKey(), key, notes);
    describe("values", layout.value(), layout.typedValue(), value, notes);
    return notes;
  }

  private void describe(
      String side,
      int raw,
      Optional<TypedPayload> typed,
      Optional<PayloadEncoding> encoded,
      List<String> notes) {
    String where =
        raw == TableLayout.ABSENT
            ? ""
            : " where %s is null".formatted(projection.findColumnName(raw));
    if (encoded.isPresent()) {
      notes.add("%s are rebuilt as %s%s".formatted(side, encoded.get(), where));
      notes.addAll(encoded.get().notes());
    } else if (typed.isPresent()) {
      notes.add(
          "%s that are only in typed columns%s stop a replay, until `rebuild:` is set"
              .formatted(side, where));
    }
  }
}
