package dev.thaw.proxy.relay;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.thaw.protocol.FrameDecoder;
import dev.thaw.protocol.FramePeek;
import dev.thaw.protocol.MalformedFrameException;
import dev.thaw.protocol.ReplyCodec;
import dev.thaw.protocol.RequestHead;
import dev.thaw.proxy.route.RequestRouter;
import dev.thaw.proxy.route.served.BrokerChannel;
import dev.thaw.proxy.route.served.RequestPlan;
import dev.thaw.proxy.route.served.RequestPlan.ReplyEditor;
import dev.thaw.storage.failure.ErrorCauses;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.DuplexChannel;
import io.netty.util.ReferenceCountUtil;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Relays frames between one client and that client's own connection to a broker.
 *
 * <p>Both sockets share one event loop, and only {@link #drain} may be called from elsewhere.
 * {@link RequestRouter} plans each request, and the plan's editor turns the broker's reply into the
 * client's.
 *
 * <p>Replies leave in the order of their requests. An editor starts only when the client can take
 * its result, so a client that stops reading holds one cold reply at most.
 */
final class ClientConnection implements BrokerChannel {
  private static final Logger LOG = LoggerFactory.getLogger(ClientConnection.class);
  private static final int MAX_IN_FLIGHT = 128;

  /** With Netty's own limit of 64 KiB, an ordinary fetch takes sixteen system calls and buffers. */
  private static final int MAX_READ = 1 << 20;

  private static final int LINGER_SECONDS = 30;

  /** This is well inside the time for which other reads wait for memory. */
  private static final Duration MAX_STALL = Duration.ofSeconds(5);

  /** A reply that the client is owed. A bare SASL token has no head. */
  private static final class OwedReply {
    final @Nullable RequestHead head;
    final ReplyEditor editor;
    @Nullable ByteBuf reply;

    /** Is set if the reply is for Thaw, which has asked on the client's behalf. */
    @Nullable CompletableFuture<ByteBuf> receiver;

    OwedReply(@Nullable RequestHead head, ReplyEditor editor) {
      this.head = head;
      this.editor = editor;
    }
  }

  private final Channel client;
  private final Channel broker;
  private final RequestRouter router;
  private final Supplier<CompletableFuture<?>> portsOpen;
  private final ConnectionCloser closer;
  private final SaslTracker sasl;
  private final StallClock stall = new StallClock();
  private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
  private final Deque<OwedReply> owed = new ArrayDeque<>();
  private final Deque<OwedReply> awaitingBroker = new ArrayDeque<>();

  /** Whether the editor of a reply that has left the queue is still running. */
  private boolean finishing;

  /** How many replies to {@link #ask} are yet to come. */
  private int asked;

  private boolean draining;
  private boolean outputClosed;
  private boolean closed;

  /** When a request last came, or a reply was last handed to the socket. */
  private long lastActive = System.nanoTime();

  ClientConnection(
      Channel client,
      Channel broker,
      SaslTracker sasl,
      RequestRouter router,
      Supplier<CompletableFuture<?>> portsOpen,
      ConnectionCloser closer) {
    this.client = client;
    this.broker = broker;
    this.sasl = sasl;
    this.router = router;
    this.portsOpen = portsOpen;
    this.closer = closer;
  }

  void start(ProxySettings.Limits limits) {
    for (Channel channel : List.of(client, broker)) {
      channel
          .config()
          .setRecvByteBufAllocator(new AdaptiveRecvByteBufAllocator(64, 2048, MAX_READ));
    }
    client
        .pipeline()
        .addLast(
            new FrameDecoder(limits.maxRequestBytes(), sasl::check),
            new FrameHandler(this::onRequest));
    broker
        .pipeline()
        .addLast(
            new FrameDecoder(Integer.MAX_VALUE - Integer.BYTES, start -> {}),
            new FrameHandler(this::onReply));
    Future<?> watch =
        client.eventLoop().scheduleWithFixedDelay(() -> watch(limits.idleTimeout()), 1, 1, SECONDS);
    client
        .closeFuture()
        .addListener(
            first -> {
              watch.cancel(false);
              broker.closeFuture().addListener(both -> ended.complete(true));
            });
    pump();
  }

  /** Completes when both sockets are closed. */
  CompletableFuture<?> ended() {
    return ended;
  }

  /**
   * Answers the requests so far, and then closes. The client sends any others to another replica.
   */
  CompletableFuture<?> drain() {
    client
        .eventLoop()
        .execute(
            () -> {
              draining = true;
              pump();
            });
    return ended;
  }

  @Override
  public boolean isFree() {
    return !closed && owed.isEmpty() && broker.isActive();
  }

  @Override
  public CompletableFuture<ByteBuf> ask(RequestHead head, RequestPlan.Forward plan) {
    CompletableFuture<ByteBuf> reply = new CompletableFuture<>();
    OwedReply own = new OwedReply(head, plan.editor());
    own.receiver = reply;
    asked++;
    awaitingBroker.add(own);
    broker.writeAndFlush(plan.request(), broker.voidPromise());
    broker.config().setAutoRead(true);
    return reply.thenCompose(plan.editor()::apply);
  }

  private void onRequest(ByteBuf frame) {
    lastActive = System.nanoTime();
    if (sasl.expectsBareToken()) {
      RequestPlan.Forward token = sasl.bareToken(frame);
      expect(new OwedReply(null, token.editor()));
      broker.write(token.request(), broker.voidPromise());
      return;
    }
    RequestHead head = RequestHead.of(frame);
    boolean expectsReply = FramePeek.expectsReply(head, frame);
    // A Produce with acks=0 is still forwarded, since no client would send it again.
    if (draining && expectsReply) {
      return;
    }
    Optional<RequestPlan> login = sasl.plan(head, frame);
    if (login.isPresent()) {
      router.loginBegins();
    }
    RequestPlan plan = login.orElseGet(() -> router.plan(head, frame, this));
    if (plan instanceof RequestPlan.Forward forward) {
      if (expectsReply) {
        expect(new OwedReply(head, forward.editor()));
      }
      broker.write(forward.request(), broker.voidPromise());
    } else if (plan instanceof RequestPlan.Answer answer) {
      OwedReply next = new OwedReply(head, ReplyEditor.UNCHANGED);
      next.reply = answer.reply();
      owed.add(next);
    } else if (plan instanceof RequestPlan.AnswerInTurn later) {
      OwedReply next = new OwedReply(head, nothing -> later.reply().get());
      next.reply = Unpooled.EMPTY_BUFFER;
      owed.add(next);
    }
  }

  private void expect(OwedReply next) {
    owed.add(next);
    awaitingBroker.add(next);
  }

  private void onReply(ByteBuf frame) {
    OwedReply next = awaitingBroker.poll();
    if (next == null
        || (next.head != null && next.head.correlationId() != ReplyCodec.correlationId(frame))) {
      throw new MalformedFrameException("the broker sent a reply that was not asked for");
    }
    if (next.receiver == null) {
      next.reply = frame.retain();
    } else {
      asked--;
      next.receiver.complete(frame);
    }
  }

  /** Runs after every event: sends what is ready, then decides which socket may be read. */
  private void pump() {
    try {
      while (!closed && !finishing && client.isWritable() && nextHasArrived()) {
        finish(owed.remove());
      }
    } catch (RuntimeException e) {
      fail(e);
    }
    client.flush();
    broker.flush();

    // A broker's last reply, such as a refused login, still reaches the client.
    if (!client.isActive()
        || (!broker.isActive() && (asked > 0 || (!finishing && !nextHasArrived())))) {
      close();
    }
    if (draining && !closed && owed.isEmpty() && !finishing) {
      closeOutput();
    }
    if (!closed) {
      client.config().setAutoRead(broker.isWritable() && owed.size() < MAX_IN_FLIGHT);
      broker.config().setAutoRead(asked > 0 || (client.isWritable() && !nextHasArrived()));
    }
  }

  private boolean nextHasArrived() {
    return !owed.isEmpty() && owed.element().reply != null;
  }

  private void finish(OwedReply next) {
    ByteBuf reply = requireNonNull(next.reply);
    CompletableFuture<ByteBuf> finished;
    try {
      finished =
          next.editor.apply(reply).thenCompose(frame -> portsOpen.get().thenApply(open -> frame));
    } finally {
      reply.release();
    }
    if (finished.isDone()) {
      send(finished.join());
      return;
    }
    finishing = true;
    finished.whenComplete(
        (frame, failure) -> {
          try {
            client.eventLoop().execute(() -> finished(frame, failure));
          } catch (RejectedExecutionException stopped) {
            ReferenceCountUtil.release(frame);
          }
        });
  }

  private void finished(ByteBuf frame, @Nullable Throwable failure) {
    finishing = false;
    if (failure != null) {
      fail(failure);
    } else {
      send(frame);
      pump();
    }
  }

  private void send(ByteBuf frame) {
    lastActive = System.nanoTime();
    // TLS lets go of a frame once it is encrypted. Its cold batches must count until it has left.
    client
        .write(frame.retainedDuplicate())
        .addListener(written -> frame.release())
        .addListener(ChannelFutureListener.FIRE_EXCEPTION_ON_FAILURE);
  }

  private void watch(Duration idleTimeout) {
    Duration quiet = Duration.ofNanos(System.nanoTime() - lastActive);
    Duration stalled = stall.update(StallClock.unsent(client), System.nanoTime());
    if (stalled.compareTo(MAX_STALL) >= 0 && router.starvesOthers()) {
      closer.close(
          client,
          ConnectionCloser.Reason.STALLED,
          "it has stopped reading a cold reply, and other replays wait for that memory");
    } else if (quiet.compareTo(idleTimeout) >= 0
        && (!client.isWritable() || (owed.isEmpty() && !finishing))) {
      closer.close(client, ConnectionCloser.Reason.IDLE, "it is idle");
    }
  }

  /**
   * Closes only the output at first. A full close with unread requests would reset the socket, and
   * the client could lose its last replies.
   */
  private void closeOutput() {
    if (!outputClosed) {
      outputClosed = true;
      client
          .writeAndFlush(Unpooled.EMPTY_BUFFER)
          .addListener(
              sent -> {
                ((DuplexChannel) client).shutdownOutput();
                client.eventLoop().schedule(this::close, 1, SECONDS);
              });
    }
  }

  private void fail(Throwable failure) {
    LOG.debug("Closing the connection from {}", client.remoteAddress(), failure);
    if (!closed && !(failure instanceof IOException)) {
      closer.note(client, ConnectionCloser.Reason.ERROR, ErrorCauses.describe(failure));
    }
    close();
  }

  /** Each side still gets what was written to it: a producer with acks=0 hangs up at once. */
  private void close() {
    if (closed) {
      return;
    }
    closed = true;
    owed.forEach(next -> ReferenceCountUtil.release(next.reply));
    owed.clear();
    awaitingBroker.clear();
    router.close();
    for (Channel channel : List.of(client, broker)) {
      Future<?> limit =
          channel.eventLoop().schedule(() -> channel.close(), LINGER_SECONDS, SECONDS);
      channel.closeFuture().addListener(done -> limit.cancel(false));
      channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
    }
  }

  private final class FrameHandler extends SimpleChannelInboundHandler<ByteBuf> {
    private final Consumer<ByteBuf> onFrame;

    FrameHandler(Consumer<ByteBuf> onFrame) {
      this.onFrame = onFrame;
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf frame) {
      if (!closed) {
        onFrame.accept(frame);
      }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
      pump();
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
      if (context.channel().isWritable()) {
        // This event can fire in the middle of a flush, so the work is deferred.
        context.executor().execute(ClientConnection.this::pump);
      }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
      pump();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
      fail(failure);
    }
  }
}
