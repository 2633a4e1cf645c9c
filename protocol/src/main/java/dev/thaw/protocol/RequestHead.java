package dev.thaw.protocol;

import io.netty.buffer.ByteBuf;
import org.apache.kafka.common.protocol.ApiKeys;

/** The fixed start of a request, which decides whether the rest is decoded. */
public record RequestHead(ApiKeys api, short version, int correlationId) {
  private static final int KEY = 4;
  private static final int VERSION = 6;
  private static final int CORRELATION_ID = 8;
  static final int END = 12;

  public static RequestHead of(ByteBuf frame) {
    check(frame);
    return new RequestHead(
        ApiKeys.forId(frame.getShort(KEY)), frame.getShort(VERSION), frame.getInt(CORRELATION_ID));
  }

  /** Throws as soon as the start of a frame shows that it is no request that Thaw can relay. */
  public static void check(ByteBuf in) {
    int start = in.readerIndex();
    if (in.getInt(start) < END - KEY) {
      throw new MalformedFrameException("a frame is too short for a request");
    }
    if (in.readableBytes() < CORRELATION_ID) {
      return;
    }
    short key = in.getShort(start + KEY);
    short version = in.getShort(start + VERSION);
    if (!OfferedVersions.isKnown(key)) {
      throw new MalformedFrameException("a request has the unknown API key " + key);
    }
    // A newer reply could hold a broker's address that Thaw would not find.
    ApiKeys api = ApiKeys.forId(key);
    if (version < 0 || (version > OfferedVersions.latest(api) && api != ApiKeys.API_VERSIONS)) {
      throw new MalformedFrameException(
          "a %s request has the unknown version %d".formatted(api.name, version));
    }
  }
}
