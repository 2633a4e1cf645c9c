package dev.thaw.proxy.route.history;

import dev.thaw.proxy.route.served.WirePartition;

/** What a client asked of one partition, and which offset the broker was asked for. */
public record PartitionFetch(
    WirePartition partition, long offset, int maxBytes, BrokerOffset brokerOffset) {}
