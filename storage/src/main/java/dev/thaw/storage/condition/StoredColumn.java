package dev.thaw.storage.condition;

import dev.thaw.storage.record.ColumnBounds;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalTime;
import java.time.temporal.ChronoUnit;
import java.util.UUID;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.util.UUIDUtil;
import org.jspecify.annotations.Nullable;

/**
 * A primitive column outside any list or map that holds a condition's field. It turns what files
 * and statistics have into {@linkplain SqlValues values}.
 *
 * @param isRecordTime whether it is a record's timestamp, which is a time in whole milliseconds
 *     however it is stored
 */
public record StoredColumn(int fieldId, Type type, boolean isRecordTime) {
  /** Converts Parquet's int or long, or the bits of a double. */
  public Object ofNumber(long stored) {
    return switch (type.typeId()) {
      case BOOLEAN -> stored != 0;
      case FLOAT -> (float) Double.longBitsToDouble(stored);
      case DOUBLE -> Double.longBitsToDouble(stored);
      case DECIMAL -> BigDecimal.valueOf(stored, scale());
      case DATE -> Instant.EPOCH.plus(stored, ChronoUnit.DAYS);
      case TIME -> LocalTime.MIDNIGHT.plus(stored, ChronoUnit.MICROS);
      case TIMESTAMP -> time(Instant.EPOCH.plus(stored, ChronoUnit.MICROS));
      case TIMESTAMP_NANO -> time(Instant.EPOCH.plusNanos(stored));
      default -> isRecordTime ? Instant.ofEpochMilli(stored) : (Object) stored;
    };
  }

  public Object ofBytes(ByteBuffer stored) {
    return switch (type.typeId()) {
      case DECIMAL -> new BigDecimal(new BigInteger(ByteBuffers.toByteArray(stored)), scale());
      case UUID -> UUIDUtil.convert(stored.duplicate());
      default -> stored;
    };
  }

  /** Converts a bound of a manifest. */
  public Object ofBound(ByteBuffer bound) {
    return switch (type.typeId()) {
      case STRING, BINARY, FIXED, DECIMAL, UUID -> ofBytes(bound);
      case BOOLEAN -> ofNumber(bound.get(bound.position()));
      case FLOAT, DOUBLE -> Conversions.fromByteBuffer(type, bound);
      default -> ofNumber(ColumnBounds.number(bound));
    };
  }

  /** Whether some of the rows that these statistics describe may pass. Any may be unknown. */
  public boolean mayPass(
      ValueTest test, @Nullable Long nulls, long rows, @Nullable Object min, @Nullable Object max) {
    if (test.holds(null)) {
      return nulls == null || nulls > 0;
    } else if (nulls != null && nulls == rows) {
      return false;
    }
    // Some writers order UUIDs as signed numbers, and some let a NaN into the bounds.
    return type.typeId() == Type.TypeID.UUID
        || min == null
        || max == null
        || !Comparison.AT_MOST.holds(min, max)
        || (min instanceof Number number && Double.isNaN(number.doubleValue()))
        || test.mayHold(min, max);
  }

  private Instant time(Instant exact) {
    return isRecordTime ? exact.truncatedTo(ChronoUnit.MILLIS) : exact;
  }

  private int scale() {
    return ((Types.DecimalType) type).scale();
  }
}
