package dev.thaw.codec.connect;

import dev.thaw.codec.value.Invalid;
import dev.thaw.codec.value.Struct;
import dev.thaw.codec.value.Times;
import dev.thaw.codec.value.Uuids;
import java.nio.ByteBuffer;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** Reads the objects in which MongoDB's Extended JSON wraps values, in all three of its modes. */
public final class ExtendedJson {
  private static final Invalid MALFORMED = new Invalid("not valid Extended JSON");
  private static final String UUID_SUBTYPE = "0?4";
  private static final String LEGACY_UUID_SUBTYPE = "0?3";

  private ExtendedJson() {}

  /** What it wraps, or the object itself if it is no wrapper of a single value. */
  public static Object unwrap(Struct object, Type.TypeID wanted) {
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
      case "$uuid" -> Uuids.of(inner);
      case "$date" -> date(inner);
      case "$timestamp" ->
          inner instanceof Struct time && time.get("t") instanceof Long seconds
              ? Times.zoned(seconds, 0)
              : MALFORMED;
      case "$binary" ->
          inner instanceof Struct parts
              ? binary(parts.get("base64"), parts.get("subType"), wanted)
              : MALFORMED;
      default -> object;
    };
  }

  private static Object date(Object date) {
    if (date instanceof String) {
      return ConnectTimes.isoTimestamp(date, true);
    }
    Object millis = date instanceof Struct wrapper ? wrapper.get("$numberLong") : date;
    try {
      return Times.sinceEpoch(Long.parseLong(String.valueOf(millis)), ConnectTimes.MILLIS, true);
    } catch (NumberFormatException e) {
      return MALFORMED;
    }
  }

  private static Object binary(
      @Nullable Object base64, @Nullable Object subtype, Type.TypeID wanted) {
    String kind = String.valueOf(subtype);
    if (wanted == Type.TypeID.UUID && kind.matches(LEGACY_UUID_SUBTYPE)) {
      return new Invalid("a legacy UUID, whose byte order depends on its driver");
    }
    Object bytes = WrittenValues.withBytes(base64, ByteBuffer::wrap);
    return wanted == Type.TypeID.STRING && kind.matches(UUID_SUBTYPE) ? Uuids.of(bytes) : bytes;
  }
}
