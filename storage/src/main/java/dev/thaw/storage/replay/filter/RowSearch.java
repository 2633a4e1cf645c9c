package dev.thaw.storage.replay.filter;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.condition.FieldName;
import dev.thaw.storage.condition.SqlValues;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.generic.FieldAccessor;
import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.index.IndexedFile;
import java.nio.ByteBuffer;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.TypeUtil;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Tests on generic rows the part of a filter that columns decide. {@code schema} is the table's.
 */
public record RowSearch(BoundFilter filter, Schema schema) {
  /**
   * Reads only the condition's columns, and returns the matches by their order among the rows. Text
   * that is not UTF-8 is an error, unless its field is one of {@code rawText}. The row then does
   * not match.
   */
  public RoaringBitmap matchingRows(
      GenericReader reader, IndexedFile file, Range bytes, Set<Integer> rawText) {
    Schema projection =
        TypeUtil.select(
            schema, filter.columns().stream().map(BoundField.Column::fieldId).collect(toSet()));
    IdentityHashMap<FieldName, Function<Record, @Nullable Object>> values = new IdentityHashMap<>();
    for (FieldName name : filter.byColumns.fields()) {
      BoundField.Column column = (BoundField.Column) filter.field(name);
      FieldAccessor accessor = FieldAccessor.of(projection, column.fieldId());
      values.put(name, row -> SqlValues.below(accessor.get(row), column.below()));
    }
    List<FieldAccessor> texts =
        rawText.stream()
            .filter(id -> projection.findField(id) != null)
            .map(id -> FieldAccessor.of(projection, id))
            .toList();
    RoaringBitmap matching = new RoaringBitmap();
    AtomicInteger next = new AtomicInteger();
    reader.read(
        file,
        bytes.from(),
        bytes.size(),
        projection,
        rawText,
        row -> {
          int index = next.getAndIncrement();
          if ((texts.isEmpty()
                  || texts.stream().noneMatch(text -> text.get(row) instanceof ByteBuffer))
              && filter.byColumns.holds(name -> requireNonNull(values.get(name)).apply(row))) {
            matching.add(index);
          }
        });
    return matching;
  }
}
