package dev.thaw.proxy.relay;

import io.netty.channel.Channel;
import io.netty.channel.ChannelOutboundBuffer;
import java.time.Duration;

/** Tells a client that has stopped reading from one that reads slowly. */
final class StallClock {
  private long unsent;
  private long since;

  /** Returns how long the bytes that wait for the client have stayed the same, if there are any. */
  Duration update(long unsentNow, long nanoTime) {
    if (unsentNow == 0 || unsentNow != unsent) {
      unsent = unsentNow;
      since = nanoTime;
    }
    return Duration.ofNanos(nanoTime - since);
  }

  /** Counts the unsent bytes. The count also falls during one large write. */
  static long unsent(Channel channel) {
    ChannelOutboundBuffer queue = channel.unsafe().outboundBuffer();
    return queue == null ? 0 : queue.totalPendingWriteBytes() - queue.currentProgress();
  }
}
