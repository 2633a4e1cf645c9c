package dev.thaw.storage.table.generic.parquet;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DateLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.jspecify.annotations.Nullable;

/**
 * The {@link ValueConversions} for times. The file says the unit, and no digit of it is dropped.
 * The table says whether there is a zone, which is UTC.
 */
final class TimeConversions {
  private static final long JULIAN_DAY_OF_EPOCH = 2_440_588;
  private static final long MICROS_PER_DAY = 86_400_000_000L;

  private TimeConversions() {}

  static @Nullable UnaryOperator<Object> time(PrimitiveType file, Type table) {
    if (!(file.getLogicalTypeAnnotation() instanceof TimeLogicalTypeAnnotation time)) {
      return null;
    }
    long nanosPerTick = ChronoUnit.valueOf(time.getUnit().name()).getDuration().toNanos();
    long ticksPerDay = MICROS_PER_DAY * 1000 / nanosPerTick;
    return value -> {
      long ticks = ((Number) value).longValue();
      if (ticks < 0 || ticks >= ticksPerDay) {
        throw ValueConversions.misfit(file, table);
      }
      return LocalTime.ofNanoOfDay(ticks * nanosPerTick);
    };
  }

  static @Nullable UnaryOperator<Object> timestamp(PrimitiveType file, Type table) {
    Function<Object, Instant> instants = instants(file, table);
    if (instants == null) {
      return null;
    }
    boolean zoned =
        table.equals(Types.TimestampType.withZone())
            || table.equals(Types.TimestampNanoType.withZone());
    ChronoUnit unit =
        table.typeId() == Type.TypeID.TIMESTAMP ? ChronoUnit.MICROS : ChronoUnit.NANOS;
    Instant first = Instant.EPOCH.plus(Long.MIN_VALUE, unit);
    Instant last = Instant.EPOCH.plus(Long.MAX_VALUE, unit);
    return value -> {
      Instant instant = instants.apply(value);
      if (instant.isBefore(first) || instant.isAfter(last)) {
        throw ValueConversions.misfit(file, table);
      }
      LocalDateTime time =
          LocalDateTime.ofEpochSecond(instant.getEpochSecond(), instant.getNano(), ZoneOffset.UTC);
      return zoned ? time.atOffset(ZoneOffset.UTC) : time;
    };
  }

  private static @Nullable Function<Object, Instant> instants(PrimitiveType file, Type table) {
    LogicalTypeAnnotation annotation = file.getLogicalTypeAnnotation();
    if (annotation instanceof TimestampLogicalTypeAnnotation timestamp) {
      ChronoUnit unit = ChronoUnit.valueOf(timestamp.getUnit().name());
      return value -> Instant.EPOCH.plus((Long) value, unit);
    }
    // Format version 3 lets a date column become a timestamp.
    if (annotation instanceof DateLogicalTypeAnnotation) {
      return value -> Instant.EPOCH.plus((Integer) value, ChronoUnit.DAYS);
    }
    return file.getPrimitiveTypeName() == PrimitiveType.PrimitiveTypeName.INT96
        ? value -> int96((Binary) value, file, table)
        : null;
  }

  /**
   * An INT96 is nanoseconds of the day, and a Julian day. Spark counts microseconds from the Julian
   * epoch in a long, which wraps for its last 6,000 years, and the same sum here wraps it back.
   */
  private static Instant int96(Binary value, PrimitiveType file, Type table) {
    ByteBuffer bytes = value.toByteBuffer().order(ByteOrder.LITTLE_ENDIAN);
    long nanos = bytes.getLong();
    long day = bytes.getInt();
    if (Math.abs(day) > Long.MAX_VALUE / MICROS_PER_DAY) {
      throw ValueConversions.misfit(file, table);
    }
    long micros = (day - JULIAN_DAY_OF_EPOCH) * MICROS_PER_DAY + nanos / 1000;
    return Instant.EPOCH.plus(micros, ChronoUnit.MICROS).plusNanos(nanos % 1000);
  }
}
