package dev.thaw.codec.encode.protobuf;

import com.google.protobuf.CodedOutputStream;
import dev.thaw.codec.encode.binding.FieldBinding;
import dev.thaw.codec.encode.binding.MismatchException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Writes a struct as one type of message. Thread-safe once all its fields are added. */
final class MessageWriter {
  /** Writes a value with its tag, or each element of a repeated field. */
  interface FieldWriter {
    void write(Object value, CodedOutputStream out) throws IOException;
  }

  /**
   * One field of the message.
   *
   * @param oneOf the position of its oneof, or -1
   * @param ifNull the error for a null in a required field; null for other fields
   */
  record BoundField(
      FieldBinding<FieldWriter> binding, int oneOf, @Nullable Supplier<MismatchException> ifNull) {}

  private final List<String> oneOfs;
  private final List<BoundField> fields = new ArrayList<>();

  MessageWriter(List<String> oneOfs) {
    this.oneOfs = oneOfs;
  }

  void add(BoundField field) {
    fields.add(field);
  }

  byte[] bytesOf(Object struct) {
    return WireValue.bytesOf(out -> write(struct, out));
  }

  private void write(Object struct, CodedOutputStream out) throws IOException {
    boolean[] isSet = new boolean[oneOfs.size()];
    for (BoundField field : fields) {
      FieldBinding.Found<FieldWriter> found = field.binding().firstValue(struct);
      if (found == null) {
        if (field.ifNull() != null) {
          throw field.ifNull().get();
        }
        continue;
      }
      if (field.oneOf() >= 0) {
        // A reader would keep only the last field of a oneof.
        if (isSet[field.oneOf()]) {
          throw MismatchException.ofSchema(
              "%s has a value, and so has another column of the oneof %s"
                  .formatted(
                      field.binding().options().get(0).column().source(),
                      oneOfs.get(field.oneOf())));
        }
        isSet[field.oneOf()] = true;
      }
      found.writer().write(found.value(), out);
    }
  }
}
