package dev.thaw.proxy.route.served;

import dev.thaw.protocol.RequestHead;
import io.netty.buffer.ByteBuf;
import java.util.concurrent.CompletableFuture;

/** A client's own connection to its broker, for a fetch that Thaw sends on its behalf. */
public interface BrokerChannel {
  /** Whether the client has sent nothing since the request that is being answered. */
  boolean isFree();

  /**
   * Sends a request, which needs {@link #isFree}. The result is the reply after the plan's editor.
   */
  CompletableFuture<ByteBuf> ask(RequestHead head, RequestPlan.Forward exchange);
}
