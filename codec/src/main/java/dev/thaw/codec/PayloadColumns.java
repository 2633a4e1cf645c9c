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

/** The decoder of a topic's keys, or of its values, and the columns that they require. */
final class PayloadColumns {
  private static final int MAX_REMEMBERED = 1000;

  final PayloadDecoder decoder;
  final ColumnSelector selector;
  private final ValueShape knownShape;

  /**
   * The shapes whose columns the table has, each with the ids of the schemas that the table keeps
   * for it. Weak keys are compared by identity, which costs nothing however large the shape.
   */
  private final Cache<ValueShape, Set<String>> inTable =
      Caffeine.newBuilder().executor(Runnable::run).weakKeys().maximumSize(MAX_REMEMBERED).build();

  PayloadColumns(
      Root root,
      PayloadSettings settings,
      List<MappedColumn> columns,
      WriterSchemas schemas,
      TypedTable table) {
    decoder = new PayloadDecoder(root, settings, schemas);
    selector = new ColumnSelector(root, settings, columns, table);
    knownShape = decoder.knownShape();
  }

  boolean isInTable(DecodedPayload payload) {
    KeptSchema writer = payload.writer();
    if (payload.decoded().shape() == ValueShape.NOTHING && writer == null) {
      return true;
    }
    Set<String> ids = inTable.getIfPresent(payload.decoded().shape());
    return ids != null && (writer == null || ids.contains(writer.id()));
  }

  void markInTable(DecodedPayload payload) {
    KeptSchema writer = payload.writer();
    Set<String> ids = inTable.get(payload.decoded().shape(), unused -> new HashSet<>());
    if (writer != null) {
      if (ids.size() >= MAX_REMEMBERED) {
        ids.clear();
      }
      ids.add(writer.id());
    }
  }

  void forgetTable() {
    inTable.invalidateAll();
  }

  Stream<RequiredColumn> columnsOf(DecodedPayload payload) {
    return selector.requiredColumns(payload.decoded().shape()).stream();
  }

  Stream<RequiredColumn> knownColumns() {
    return selector.requiredColumns(knownShape).stream();
  }
}
