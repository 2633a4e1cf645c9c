package dev.thaw.protocol;

import io.netty.buffer.ByteBuf;
import java.util.function.BiPredicate;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** Reads single facts from a frame, without decoding or copying it. */
public final class FramePeek {
  private static final int REPLY_BODY = 8;

  private FramePeek() {}

  /** Every request has a reply, except Produce with acks=0. */
  public static boolean expectsReply(RequestHead head, ByteBuf frame) {
    return head.api() != ApiKeys.PRODUCE || atAcks(head, frame).readShort() != 0;
  }

  /** Whether a Produce has records for a topic that matches, by its name or else by its id. */
  public static boolean producesTo(
      RequestHead head, ByteBuf frame, BiPredicate<String, Uuid> matches) {
    FrameCursor in = atAcks(head, frame);
    in.skip(6); // acks, timeout
    for (int topics = in.readLength(); topics > 0; topics--) {
      if (head.version() >= 13
          ? matches.test("", in.readUuid())
          : matches.test(in.readString(), Uuid.ZERO_UUID)) {
        return true;
      }
      for (int partitions = in.readLength(); partitions > 0; partitions--) {
        in.skip(4); // partition
        in.skip(in.readLength()); // records
        in.skipTags();
      }
      in.skipTags();
    }
    return false;
  }

  /** Whether a Fetch reply has a partition that is out of range, or may name a broker's address. */
  public static boolean fetchNeedsEditing(short version, ByteBuf frame) {
    FrameCursor in = new FrameCursor(frame, REPLY_BODY, version >= 12);
    in.skipTags();
    in.skip(version >= 7 ? 10 : 4); // throttle time, error, session id
    for (int topics = in.readLength(); topics > 0; topics--) {
      if (version >= 13) {
        in.skip(16); // topic id
      } else {
        in.skipString();
      }
      for (int partitions = in.readLength(); partitions > 0; partitions--) {
        in.skip(4); // partition
        if (in.readShort() == Errors.OFFSET_OUT_OF_RANGE.code()) {
          return true;
        }
        in.skip(version >= 5 ? 24 : 16); // high watermark, last stable offset, log start
        for (int aborted = in.readLength(); aborted > 0; aborted--) {
          in.skip(16);
          in.skipTags();
        }
        in.skip(version >= 11 ? 4 : 0); // preferred replica
        in.skip(in.readLength()); // records
        in.skipTags();
      }
      in.skipTags();
    }
    return in.skipTags() > 0;
  }

  /** Returns the session that a Fetch reply belongs to, or 0. */
  public static int fetchSessionId(short version, ByteBuf frame) {
    if (version < 7) {
      return 0;
    }
    FrameCursor in = new FrameCursor(frame, REPLY_BODY, version >= 12);
    in.skipTags();
    in.skip(6); // throttle time, error
    return in.readInt();
  }

  /** Returns the error that an ApiVersions or SaslHandshake reply starts with. */
  public static Errors leadingError(ByteBuf frame) {
    return Errors.forCode(frame.getShort(REPLY_BODY));
  }

  private static FrameCursor atAcks(RequestHead head, ByteBuf frame) {
    // The client id is never compact, even in a flexible header.
    FrameCursor in = new FrameCursor(frame, RequestHead.END, head.version() >= 9);
    in.skip(Math.max(0, in.readShort()));
    in.skipTags();
    if (head.version() >= 3) {
      in.skipString(); // transactional id
    }
    return in;
  }
}
