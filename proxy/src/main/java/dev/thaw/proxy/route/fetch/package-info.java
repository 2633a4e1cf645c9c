/**
 * Edits Fetch requests and replies, and waits for cold reads. Start at {@link
 * dev.thaw.proxy.route.fetch.FetchRoute}. What a topic answers is up to {@code route.history}.
 */
@NullMarked
package dev.thaw.proxy.route.fetch;

import org.jspecify.annotations.NullMarked;
