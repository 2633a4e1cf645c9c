package dev.thaw.proxy.route.fetch;

import dev.thaw.proxy.route.served.WirePartition;

/** What a client asked of one partition, and what the broker was asked in its place. */
record PartitionFetch(WirePartition partition, long offset, int maxBytes, Sent sent) {
  boolean provoked() {
    return sent == Sent.PROVOKED;
  }

  enum Sent {
    AS_ASKED,
    /** As asked, because it was not yet known whether Iceberg should answer. */
    UNDECIDED,
    /** An offset beyond any log, to provoke the out-of-range reply that licenses a cold read. */
    PROVOKED,
    /** The first offset after a gap in the archive. */
    DETOURED
  }
}
