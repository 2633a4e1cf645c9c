/** Answers Fetch requests. Start at {@link dev.thaw.proxy.route.fetch.FetchRoute}. */
@NullMarked
package dev.thaw.proxy.route.fetch;

import org.jspecify.annotations.NullMarked;
