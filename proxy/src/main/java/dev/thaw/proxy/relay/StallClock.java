package dev.thaw.proxy.relay;

import io.netty.channel.Channel;
import io.netty.channel.ChannelOutboundBuffer;
import java.time.Duration;

/** Tells a client that has stopped reading from one that reads slowly. */
final class StallClock {
  private long unsent;
  private long since;

  /** How long the bytes that wait for the client have stayed the same. None waiting is no stall. */
  Duration look(long unsentNow, long nanoTime) {
    if (unsentNow == 0 || unsentNow != unsent) {
      unsent = unsentNow;
      since = nanoTime;
    }
    return Duration.ofNanos(nanoTime - since);
  }

  /** Also counts down inside one large write, as Netty's own IdleStateHandler has to. */
  static long unsent(Channel channel) {
    ChannelOutboundBuffer queue = channel.unsafe().outboundBuffer();
    return queue == null ? 0 : queue.totalPendingWriteBytes() - queue.currentProgress();
  }
}
