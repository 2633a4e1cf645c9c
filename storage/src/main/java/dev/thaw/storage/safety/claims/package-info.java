/**
 * Remembers in a Kafka topic which tables hold which topics' history, and finds what a config
 * leaves out. {@code ClaimLog} stores claims, and {@code TopicClaims} judges. It changes no table.
 */
@NullMarked
package dev.thaw.storage.safety.claims;

import org.jspecify.annotations.NullMarked;
