package dev.thaw.proxy.route.served;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.netty.buffer.ByteBuf;
import java.util.concurrent.CompletableFuture;

/** What to do with one request. Each buffer here comes with a reference for its receiver. */
public sealed interface RequestPlan {
  /** Makes the client's reply from the broker's, which is only lent for the call. */
  interface ReplyStep {
    ReplyStep UNCHANGED = reply -> completedFuture(reply.retain());

    CompletableFuture<ByteBuf> apply(ByteBuf reply);
  }

  record Forward(ByteBuf request, ReplyStep step) implements RequestPlan {}

  record Answer(ByteBuf reply) implements RequestPlan {}
}
