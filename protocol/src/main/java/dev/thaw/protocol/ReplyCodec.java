package dev.thaw.protocol;

import io.netty.buffer.ByteBuf;
import java.util.function.Predicate;
import org.apache.kafka.common.message.ResponseHeaderData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;

/** Decodes and encodes the reply to a request. */
public final class ReplyCodec {
  private ReplyCodec() {}

  public static int correlationId(ByteBuf frame) {
    return frame.getInt(FrameDecoder.SIZE_BYTES);
  }

  /** Reads {@code frame} into {@code body}, whose records then point into the frame. */
  public static <T extends ApiMessage> T decode(RequestHead request, ByteBuf frame, T body) {
    ByteBufferAccessor in = FrameBuffers.reader(frame);
    new ResponseHeaderData().read(in, request.api().responseHeaderVersion(request.version()));
    body.read(in, request.version());
    return body;
  }

  /** {@link BufferRecords} in the body are retained by the frame, not copied. */
  public static ByteBuf encode(RequestHead request, ApiMessage body) {
    return FrameBuffers.encode(
        new ResponseHeaderData().setCorrelationId(request.correlationId()),
        request.api().responseHeaderVersion(request.version()),
        body,
        request.version());
  }

  /**
   * Returns the frame to send in place of {@code frame}, with a reference of its own.
   *
   * @param edit returns whether it changed the body. If it did not, the same frame is returned.
   */
  public static <T extends ApiMessage> ByteBuf edit(
      RequestHead request, ByteBuf frame, T body, Predicate<T> edit) {
    return edit.test(decode(request, frame, body)) ? encode(request, body) : frame.retain();
  }
}
