package dev.thaw.codec;

import dev.thaw.codec.columns.mapping.FieldPath.Root;
import dev.thaw.codec.columns.mapping.SeenPaths;
import dev.thaw.codec.columns.table.KeptSchemas;
import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.codec.value.BadRecordException;

/** Finds the paths under {@code columns:} that no record of a sample has. For one thread. */
public final class UnmatchedPathFinder {
  private final PayloadDecoder keys;
  private final PayloadDecoder values;
  private final SeenPaths seen;

  public UnmatchedPathFinder(ColumnSettings settings, SchemaRegistry registry) {
    WriterSchemas schemas = new WriterSchemas(registry, () -> KeptSchemas.NONE);
    keys = new PayloadDecoder(Root.KEY, settings.key(), schemas);
    values = new PayloadDecoder(Root.VALUE, settings.value(), schemas);
    seen = new SeenPaths(settings.columns());
  }

  public void add(EncodedRecord record) {
    try {
      seen.add(record, keys.decode(record).value(), values.decode(record).value());
    } catch (BadRecordException e) {
      // A record that cannot be decoded has no paths.
    }
  }

  public SeenPaths seen() {
    return seen;
  }
}
