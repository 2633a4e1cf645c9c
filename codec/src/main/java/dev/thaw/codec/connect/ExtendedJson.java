package dev.thaw.codec.connect;

import dev.thaw.codec.value.InvalidValue;
import dev.thaw.codec.value.StrictUuids;
import dev.thaw.codec.value.StructValue;
import dev.thaw.codec.value.TimeValues;
import java.nio.ByteBuffer;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** Reads the objects in which MongoDB's Extended JSON wraps values, in all three of its modes. */
public final class ExtendedJson {
  private static final InvalidValue MALFORMED = new InvalidValue("not valid Extended JSON");
  private static final String UUID_SUBTYPE = "0?4";
  private static final String LEGACY_UUID_SUBTYPE = "0?3";

  private ExtendedJson() {}

  /** Returns the wrapped value, or the object itself if it does not wrap a single value. */
  public static Object unwrap(StructValue object, Type.TypeID wanted) {
    if (object.size() == 2 && object.get("$binary") != null && object.get("$type") != null) {
      return binary(object.get("$binary"), object.get("$type"), wanted);
    }
    Object inner = object.size() == 1 ? object.value(0) : null;
    if (inner == null) {
      return object;
    }
    return switch (object.name(0)) {
      case "$numberInt", "$numberLong", "$numberDouble", "$numberDecimal", "$symbol", "$code" ->
          inner;
      case "$oid" -> wanted == Type.TypeID.BINARY ? WrittenValues.hex(inner) : inner;
      case "$uuid" -> StrictUuids.of(inner);
      case "$date" -> date(inner);
      case "$timestamp" ->
          inner instanceof StructValue time && time.get("t") instanceof Long seconds
              ? TimeValues.zoned(seconds, 0)
              : MALFORMED;
      case "$binary" ->
          inner instanceof StructValue parts
              ? binary(parts.get("base64"), parts.get("subType"), wanted)
              : MALFORMED;
      default -> object;
    };
  }

  private static Object date(Object date) {
    if (date instanceof String) {
      return ConnectTimes.isoTimestamp(date, true);
    }
    Object millis = date instanceof StructValue wrapper ? wrapper.get("$numberLong") : date;
    try {
      return TimeValues.sinceEpoch(
          Long.parseLong(String.valueOf(millis)), ConnectTimes.MILLIS, true);
    } catch (NumberFormatException e) {
      return MALFORMED;
    }
  }

  private static Object binary(
      @Nullable Object base64, @Nullable Object subtype, Type.TypeID wanted) {
    String kind = String.valueOf(subtype);
    if (wanted == Type.TypeID.UUID && kind.matches(LEGACY_UUID_SUBTYPE)) {
      return new InvalidValue("a legacy UUID, whose byte order depends on its driver");
    }
    Object bytes = WrittenValues.withBytes(base64, ByteBuffer::wrap);
    return wanted == Type.TypeID.STRING && kind.matches(UUID_SUBTYPE)
        ? StrictUuids.of(bytes)
        : bytes;
  }
}
