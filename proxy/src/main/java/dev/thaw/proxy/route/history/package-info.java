/**
 * What each kind of topic answers from Iceberg. {@link dev.thaw.proxy.route.history.TopicHistory}
 * is the entry, and {@link dev.thaw.proxy.route.history.FetchPlanner} holds the routing rules.
 * Nothing here blocks, or edits a Kafka message.
 */
@NullMarked
package dev.thaw.proxy.route.history;

import org.jspecify.annotations.NullMarked;
