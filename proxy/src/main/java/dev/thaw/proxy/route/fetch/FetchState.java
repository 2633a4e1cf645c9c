package dev.thaw.proxy.route.fetch;

import dev.thaw.proxy.route.history.TopicHistories;
import dev.thaw.proxy.route.served.RouteContext;
import io.netty.util.concurrent.EventExecutor;

/** What one connection's fetches share. It is confined to the event loop. */
record FetchState(
    RouteContext context,
    TopicHistories histories,
    PendingColdReads coldReads,
    ReadTurns turns,
    GapRedirects redirects,
    ReadGrants grants) {
  static FetchState of(RouteContext context, TopicHistories histories, EventExecutor loop) {
    ReadTurns turns = new ReadTurns(context.replay(), context.quota(), loop);
    return new FetchState(
        context,
        histories,
        new PendingColdReads(histories, context.quota(), turns, loop),
        turns,
        new GapRedirects(),
        new ReadGrants(System::nanoTime, context.directory()::knownId));
  }
}
