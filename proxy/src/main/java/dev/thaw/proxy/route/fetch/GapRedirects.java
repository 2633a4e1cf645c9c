package dev.thaw.proxy.route.fetch;

import dev.thaw.proxy.route.served.WirePartition;
import dev.thaw.storage.record.BatchBuffers;
import dev.thaw.storage.record.Range;
import io.netty.buffer.ByteBuf;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;

/**
 * Sends a consumer that is in a gap at the end of the archive straight to the broker's next
 * records. A reply that only advanced its position would make its poll return empty, and some tools
 * stop there.
 */
final class GapRedirects {
  private record Redirect(Range gap, boolean taken) {}

  private final Map<WirePartition, Redirect> redirects = new HashMap<>();
  private final Map<WirePartition, Range> leftToBroker = new HashMap<>();

  /**
   * Fetches of these offsets go to the broker as they are, although they lie below the watermark.
   */
  void leaveToBroker(WirePartition partition, Range offsets) {
    leftToBroker.put(partition, offsets);
  }

  boolean isLeftToBroker(WirePartition partition, long offset) {
    Range offsets = leftToBroker.get(partition);
    return offsets != null && offsets.contains(offset);
  }

  /** Plans a redirect for the next fetch. Returns false if the same one was just tried in vain. */
  boolean plan(WirePartition partition, Range gap) {
    Redirect last = redirects.remove(partition);
    if (last != null && last.gap.equals(gap)) {
      return false;
    }
    redirects.put(partition, new Redirect(gap, false));
    return true;
  }

  /** Returns the offset to ask the broker for in place of {@code offset}, once for each plan. */
  OptionalLong take(WirePartition partition, long offset) {
    Redirect redirect = redirects.get(partition);
    if (redirect == null || redirect.taken || redirect.gap.from() != offset) {
      return OptionalLong.empty();
    }
    redirects.put(partition, new Redirect(redirect.gap, true));
    return OptionalLong.of(redirect.gap.to());
  }

  /**
   * Whether the broker's records can be used: a batch that reaches into the gap could undo a
   * delete.
   */
  boolean acceptIfPastGap(WirePartition partition, ByteBuf records) {
    Redirect redirect = redirects.get(partition);
    boolean usable =
        redirect != null
            && BatchBuffers.fitting(records, 0, true) > 0
            && BatchBuffers.baseOffset(records, 0) >= redirect.gap.to();
    if (usable) {
      redirects.remove(partition);
    }
    return usable;
  }
}
