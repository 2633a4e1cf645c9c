/**
 * Thaw's own consumers and admin calls, all of which block. {@code KafkaTopic} describes a topic
 * and {@code TopicReader} reads it. It changes no table.
 */
@NullMarked
package dev.thaw.storage.kafka;

import org.jspecify.annotations.NullMarked;
