package dev.thaw.storage.table.index;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.table.layout.TableLayout;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Comparators;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** What a manifest's entry says about the columns of its data file. */
public record FileStatistics(PartitionSpec spec, DataFile file) {
  /**
   * Leaves out statistics that may be wrong. Iceberg's Java library imports a Parquet file with its
   * bounds as they are stored: unsigned numbers as signed, times of any unit as microseconds, and
   * all under the file's ids, even if those are not the table's. Unlike a writer, and unlike
   * PyIceberg's import, it lists no row groups.
   */
  public static FileStatistics trusted(Table table, DataFile file) {
    return trusted(table.specs(), file);
  }

  static FileStatistics trusted(Map<Integer, PartitionSpec> specs, DataFile file) {
    boolean imported = file.format() == FileFormat.PARQUET && file.splitOffsets() == null;
    return new FileStatistics(
        requireNonNull(specs.get(file.specId())), imported ? file.copyWithoutStats() : file);
  }

  public ColumnBounds bounds(int fieldId) {
    return constant(fieldId) instanceof Number value
        ? new ColumnBounds(value.longValue(), value.longValue())
        : ColumnBounds.of(of(file.lowerBounds(), fieldId), of(file.upperBounds(), fieldId));
  }

  boolean hasNoNulls(int fieldId) {
    return constant(fieldId) != null || Objects.equals(of(file.nullValueCounts(), fieldId), 0L);
  }

  public boolean hasColumn(int fieldId) {
    return of(file.valueCounts(), fieldId) != null;
  }

  public @Nullable Long nulls(int fieldId) {
    return of(file.nullValueCounts(), fieldId);
  }

  public OptionalLong nonNulls(int fieldId) {
    Long nulls = nulls(fieldId);
    return nulls == null ? OptionalLong.empty() : OptionalLong.of(file.recordCount() - nulls);
  }

  /** Whether an equality delete may match some row. Bounds leave out nulls and NaNs. */
  boolean mayMatch(DeleteFile delete) {
    for (int id : delete.equalityFieldIds()) {
      Type type = spec.schema().findType(id);
      boolean mayShareNull =
          !hasNoNulls(id) && !Objects.equals(of(delete.nullValueCounts(), id), 0L);
      if (type != null
          && type.isPrimitiveType()
          && type.typeId() != Type.TypeID.FLOAT
          && type.typeId() != Type.TypeID.DOUBLE
          && !mayShareNull
          && (isBelow(type, of(file.upperBounds(), id), of(delete.lowerBounds(), id))
              || isBelow(type, of(delete.upperBounds(), id), of(file.lowerBounds(), id)))) {
        return false;
      }
    }
    return true;
  }

  private static boolean isBelow(Type type, @Nullable ByteBuffer one, @Nullable ByteBuffer other) {
    return one != null
        && other != null
        && Comparators.forType(type.asPrimitiveType())
                .compare(
                    Conversions.fromByteBuffer(type, one), Conversions.fromByteBuffer(type, other))
            < 0;
  }

  boolean mayHold(TableLayout.Topic topic) {
    String lower = text(file.lowerBounds(), topic.column());
    String upper = text(file.upperBounds(), topic.column());
    return lower == null
        || upper == null
        || (lower.compareTo(topic.name()) <= 0 && topic.name().compareTo(upper) <= 0);
  }

  /** Bounds are truncated to 16 characters by default, so a longer name gives false. */
  public boolean holdsOnly(TableLayout.Topic topic) {
    return hasNoNulls(topic.column())
        && topic.name().equals(text(file.lowerBounds(), topic.column()))
        && topic.name().equals(text(file.upperBounds(), topic.column()));
  }

  private @Nullable String text(@Nullable Map<Integer, ByteBuffer> bounds, int fieldId) {
    if (constant(fieldId) instanceof CharSequence value) {
      return value.toString();
    }
    ByteBuffer bound = of(bounds, fieldId);
    return bound == null ? null : Utils.utf8(bound);
  }

  /** Returns the value that the file's partition gives all its rows, if any. */
  private @Nullable Object constant(int fieldId) {
    for (int i = 0; i < spec.fields().size(); i++) {
      PartitionField field = spec.fields().get(i);
      if (field.sourceId() == fieldId && field.transform().isIdentity()) {
        return file.partition().get(i, Object.class);
      }
    }
    return null;
  }

  private static <T> @Nullable T of(@Nullable Map<Integer, T> byField, int fieldId) {
    return byField == null ? null : byField.get(fieldId);
  }
}
