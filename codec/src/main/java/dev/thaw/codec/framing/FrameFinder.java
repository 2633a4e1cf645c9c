package dev.thaw.codec.framing;

import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.codec.format.FramedBody;
import java.nio.ByteBuffer;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Finds the schema id of a topic's keys, or of its values, in any framing. Its methods leave the
 * buffer as it is, return null where there is no id, and throw {@code BadRecordException} where the
 * framing is damaged.
 */
public final class FrameFinder {
  private final ConfluentFraming confluent;
  private final ApicurioFraming apicurio;
  private final Optional<ApicurioIds> apicurioIds;

  /**
   * @param side {@code key} or {@code value}
   * @param apicurioIds present if a prefix that starts with 0 is Apicurio's and not Confluent's
   */
  public FrameFinder(String side, Optional<ApicurioIds> apicurioIds) {
    confluent = new ConfluentFraming(side);
    apicurio = new ApicurioFraming(side);
    this.apicurioIds = apicurioIds;
  }

  public @Nullable FramedBody inHeaders(EncodedRecord record, ByteBuffer bytes) {
    if (record.headers().isEmpty()) {
      return null;
    }
    FramedBody frame = confluent.inHeaders(record, bytes.duplicate());
    return frame != null ? frame : apicurio.inHeaders(record, bytes.duplicate());
  }

  public @Nullable FramedBody inPrefix(ByteBuffer bytes) {
    if (!bytes.hasRemaining()) {
      return null;
    }
    byte first = bytes.get(bytes.position());
    if (first == GlueFraming.VERSION) {
      return GlueFraming.inPrefix(bytes.duplicate());
    }
    return first == 0 && apicurioIds.isPresent()
        ? ApicurioFraming.inPrefix(bytes.duplicate(), apicurioIds.get())
        : ConfluentFraming.inPrefix(bytes.duplicate());
  }
}
