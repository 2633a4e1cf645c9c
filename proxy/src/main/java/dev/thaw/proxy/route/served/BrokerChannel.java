package dev.thaw.proxy.route.served;

import dev.thaw.protocol.RequestHead;
import io.netty.buffer.ByteBuf;
import java.util.concurrent.CompletableFuture;

/** A client's own connection to its broker, for a request that must be put a second time. */
public interface BrokerChannel {
  /** Whether the client has sent nothing since the request that is being answered. */
  boolean isFree();

  /** Only while it is free. The result is what the exchange's step makes of the broker's reply. */
  CompletableFuture<ByteBuf> askAgain(RequestHead head, RequestPlan.Forward exchange);
}
