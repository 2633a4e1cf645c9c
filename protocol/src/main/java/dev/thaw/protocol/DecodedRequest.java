package dev.thaw.protocol;

import io.netty.buffer.ByteBuf;
import org.apache.kafka.common.message.RequestHeaderData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;

/** A decoded request. Its body may be changed, and then encoded. */
public record DecodedRequest<T extends ApiMessage>(
    RequestHead head, RequestHeaderData header, T body) {
  /** A decoded request takes many times its size in memory. Real requests stay far below this. */
  public static final int MAX_DECODED_BYTES = 16 << 20;

  /** Reads {@code frame} into {@code body}, and does not release it. */
  public static <T extends ApiMessage> DecodedRequest<T> decode(
      RequestHead head, ByteBuf frame, T body) {
    if (head.version() < head.api().oldestVersion() || frame.readableBytes() > MAX_DECODED_BYTES) {
      throw new MalformedFrameException(
          "a %s request is too old (version %d) or too large (%d bytes)"
              .formatted(head.api().name, head.version(), frame.readableBytes()));
    }
    try {
      ByteBufferAccessor in = new FieldCountingReader(FrameBuffers.reader(frame).buffer());
      RequestHeaderData header =
          new RequestHeaderData(in, head.api().requestHeaderVersion(head.version()));
      body.read(in, head.version());
      return new DecodedRequest<>(head, header, body);
    } catch (MalformedFrameException e) {
      throw e;
    } catch (RuntimeException e) {
      throw new MalformedFrameException(
          "a %s request cannot be decoded".formatted(head.api().name));
    }
  }

  public ByteBuf encode() {
    return FrameBuffers.encode(
        header, head.api().requestHeaderVersion(head.version()), body, head.version());
  }
}
