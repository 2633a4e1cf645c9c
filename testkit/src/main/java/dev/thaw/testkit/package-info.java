/**
 * Real brokers, seeded records and fault injection, for tests and benchmarks. Start at {@link
 * dev.thaw.testkit.KafkaCluster}. The package uses no other module of Thaw.
 */
@NullMarked
package dev.thaw.testkit;

import org.jspecify.annotations.NullMarked;
