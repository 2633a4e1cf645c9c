package dev.thaw.proxy.route.served;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.netty.buffer.ByteBuf;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** What to do with one request: forward it, or answer it. The receiver must release its buffer. */
public sealed interface RequestPlan {
  /** Makes the client's reply from the broker's, which is valid only during the call. */
  interface ReplyEditor {
    ReplyEditor UNCHANGED = reply -> completedFuture(reply.retain());

    CompletableFuture<ByteBuf> apply(ByteBuf reply);
  }

  record Forward(ByteBuf request, ReplyEditor editor) implements RequestPlan {}

  record Answer(ByteBuf reply) implements RequestPlan {}

  /** The reply is made only when every earlier one has gone, and the client can take it. */
  record AnswerInTurn(Supplier<CompletableFuture<ByteBuf>> reply) implements RequestPlan {}
}
