package dev.thaw.storage.table.generic.parquet;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Binder;
import org.apache.iceberg.expressions.Evaluator;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.parquet.ParquetBloomRowGroupFilter;
import org.apache.iceberg.parquet.ParquetDictionaryRowGroupFilter;
import org.apache.iceberg.parquet.ParquetMetricsRowGroupFilter;
import org.apache.iceberg.parquet.ParquetSchemaUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;

/**
 * Skips row groups and rows with Iceberg's filters. Those ignore the sign and unit of a file's
 * numbers, so they are used only where the file has the table's own types.
 */
final class RowFilter {
  private final MessageType withIds;
  private final Schema projection;
  private final Expression filter;
  private final Evaluator evaluator;
  private final InternalRecordWrapper internal;

  private RowFilter(MessageType withIds, Schema projection, Expression filter) {
    this.withIds = withIds;
    this.projection = projection;
    this.filter = filter;
    this.evaluator = new Evaluator(projection.asStruct(), filter);
    this.internal = new InternalRecordWrapper(projection.asStruct());
  }

  /** Returns nothing if the whole file must be read. */
  static Optional<RowFilter> of(MessageType file, FieldMatcher matcher, RowRequest request) {
    Schema projection = request.projection();
    Set<Integer> ids =
        Binder.boundReferences(projection.asStruct(), List.of(request.filter()), true);
    if (ids.isEmpty()) {
      return Optional.empty();
    }
    Map<Integer, Type> stored = matcher.find(file, ids);
    List<Type> fields = new ArrayList<>(file.getFields());
    for (int id : ids) {
      NestedField field = projection.asStruct().field(id);
      Type found = stored.get(id);
      if (field == null
          || (found == null ? field.initialDefault() != null : !isStoredAsIs(field, found))) {
        return Optional.empty();
      }
      if (found != null) {
        fields.set(file.getFieldIndex(found.getName()), found.withId(id));
      }
    }
    return Optional.of(
        new RowFilter(new MessageType(file.getName(), fields), projection, request.filter()));
  }

  boolean mayMatch(BlockMetaData group, ParquetFileReader file) {
    return new ParquetMetricsRowGroupFilter(projection, filter).shouldRead(withIds, group)
        && new ParquetDictionaryRowGroupFilter(projection, filter)
            .shouldRead(withIds, group, file.getDictionaryReader(group))
        && new ParquetBloomRowGroupFilter(projection, filter)
            .shouldRead(withIds, group, file.getBloomFilterDataReader(group));
  }

  boolean matches(Record row) {
    return evaluator.eval(internal.wrap(row));
  }

  /** Whether the column is as Iceberg writes the field, or wrote it before int became long. */
  private static boolean isStoredAsIs(NestedField field, Type found) {
    if (!found.isPrimitive() || found.isRepetition(Type.Repetition.REPEATED)) {
      return false;
    }
    PrimitiveType own =
        ParquetSchemaUtil.convert(new Schema(field), "table").getType(0).asPrimitiveType();
    PrimitiveTypeName physical = found.asPrimitiveType().getPrimitiveTypeName();
    LogicalTypeAnnotation annotation =
        found.getLogicalTypeAnnotation()
                    instanceof LogicalTypeAnnotation.IntLogicalTypeAnnotation integer
                && integer.isSigned()
            ? null
            : found.getLogicalTypeAnnotation();
    return Objects.equals(annotation, own.getLogicalTypeAnnotation())
        && (physical == own.getPrimitiveTypeName()
            || (physical == PrimitiveTypeName.INT32 && field.type().equals(Types.LongType.get())));
  }
}
