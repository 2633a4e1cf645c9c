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
  /** Writes a value with its tag: several, for a repeated field. */
  interface FieldWriter {
    void write(Object value, CodedOutputStream out) throws IOException;
  }

  /**
   * One field of the message.
   *
   * @param oneOf the position of its oneof, or -1
   * @param ifNull null unless it is required
   */
  record Step(
      FieldBinding<FieldWriter> filling, int oneOf, @Nullable Supplier<MismatchException> ifNull) {}

  private final List<String> oneOfs;
  private final List<Step> steps = new ArrayList<>();

  MessageWriter(List<String> oneOfs) {
    this.oneOfs = oneOfs;
  }

  void add(Step step) {
    steps.add(step);
  }

  byte[] bytesOf(Object struct) {
    return WireValue.bytesOf(out -> write(struct, out));
  }

  private void write(Object struct, CodedOutputStream out) throws IOException {
    boolean[] isSet = new boolean[oneOfs.size()];
    for (Step step : steps) {
      FieldBinding.Found<FieldWriter> found = step.filling().in(struct);
      if (found == null) {
        if (step.ifNull() != null) {
          throw step.ifNull().get();
        }
        continue;
      }
      if (step.oneOf() >= 0) {
        // A reader would keep only the last.
        if (isSet[step.oneOf()]) {
          throw MismatchException.ofSchema(
              "%s has a value, and so has another column of the oneof %s"
                  .formatted(
                      step.filling().options().get(0).column().source(), oneOfs.get(step.oneOf())));
        }
        isSet[step.oneOf()] = true;
      }
      found.writer().write(found.value(), out);
    }
  }
}
