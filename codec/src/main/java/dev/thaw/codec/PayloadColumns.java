package dev.thaw.codec;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.codec.columns.mapping.ColumnSelector;
import dev.thaw.codec.columns.mapping.FieldPath.Root;
import dev.thaw.codec.columns.mapping.MappedColumn;
import dev.thaw.codec.columns.table.KeptSchema;
import dev.thaw.codec.columns.table.RequiredColumn;
import dev.thaw.codec.columns.table.TypedTable;
import dev.thaw.codec.format.PayloadSettings;
import dev.thaw.codec.value.ValueShape;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A topic's keys, or its values: how they are read, which columns they make, and what the table has
 * for them.
 */
final class PayloadColumns {
  private static final int MAX_SETTLED = 1000;

  final PayloadDecoder decoder;
  final ColumnSelector selection;
  private final ValueShape knownShape;

  /**
   * The shapes that the table suits, with the ids under which it has their schema. Weak keys are
   * compared by identity, which costs nothing however large the shape.
   */
  private final Cache<ValueShape, Set<String>> settled =
      Caffeine.newBuilder().executor(Runnable::run).weakKeys().maximumSize(MAX_SETTLED).build();

  PayloadColumns(
      Root root,
      PayloadSettings settings,
      List<MappedColumn> columns,
      WriterSchemas schemas,
      TypedTable table) {
    decoder = new PayloadDecoder(root, settings, schemas);
    selection = new ColumnSelector(root, settings, columns, table);
    knownShape = decoder.knownShape();
  }

  boolean isSettled(DecodedPayload payload) {
    KeptSchema writer = payload.writer();
    if (payload.decoded().shape() == ValueShape.NOTHING && writer == null) {
      return true;
    }
    Set<String> ids = settled.getIfPresent(payload.decoded().shape());
    return ids != null && (writer == null || ids.contains(writer.id()));
  }

  void settle(DecodedPayload payload) {
    KeptSchema writer = payload.writer();
    Set<String> ids = settled.get(payload.decoded().shape(), unused -> new HashSet<>());
    if (writer != null) {
      if (ids.size() >= MAX_SETTLED) {
        ids.clear();
      }
      ids.add(writer.id());
    }
  }

  void unsettle() {
    settled.invalidateAll();
  }

  /** The columns that a payload's schema needs. */
  Stream<RequiredColumn> needs(DecodedPayload payload) {
    return selection.needs(payload.decoded().shape()).stream();
  }

  /** The columns that are known without a record. */
  Stream<RequiredColumn> knownNeeds() {
    return selection.needs(knownShape).stream();
  }
}
