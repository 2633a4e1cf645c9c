package dev.thaw.proxy.route.history;

/** The offset that Thaw puts into a partition's fetch before it goes to the broker. */
public enum BrokerOffset {
  /** The client's own offset. */
  UNCHANGED,
  /** The client's own offset, because Thaw cannot tell yet whether Iceberg should answer. */
  UNDECIDED,
  /**
   * An offset beyond any log. The broker then checks access and says out-of-range, and Iceberg
   * answers.
   */
  BEYOND_LOG,
  /** The first offset after a gap at the end of the archive. */
  AFTER_GAP
}
