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
import dev.thaw.proxy.route.served.RequestPlan.ReplyStep;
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
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A client's connection and its own connection to a broker, both on one event loop. Replies leave
 * in the order of their requests, and each is finished only when the client can take it, so a
 * client that stops reading holds one cold reply at most.
 */
final class ClientConnection implements BrokerChannel {
  private static final Logger LOG = LoggerFactory.getLogger(ClientConnection.class);
  private static final int MAX_IN_FLIGHT = 128;

  /** Netty's own limit of 64 KiB makes sixteen system calls and buffers of one ordinary fetch. */
  private static final int MAX_READ = 1 << 20;

  private static final int LINGER_SECONDS = 30;

  /** Well inside the time for which other reads wait for memory. */
  private static final Duration MAX_STALL = Duration.ofSeconds(5);

  /** A reply that the client is owed. A bare SASL token has no head. */
  private static final class Slot {
    final @Nullable RequestHead head;
    final ReplyStep step;
    @Nullable ByteBuf reply;

    Slot(@Nullable RequestHead head, ReplyStep step) {
      this.head = head;
      this.step = step;
    }
  }

  private final Channel client;
  private final Channel broker;
  private final RequestRouter routes;
  private final Supplier<CompletableFuture<?>> portsOpen;
  private final ConnectionCloser closer;
  private final SaslTracker login;
  private final StallClock stall = new StallClock();
  private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
  private final Deque<Slot> slots = new ArrayDeque<>();
  private final Deque<Slot> awaitingBroker = new ArrayDeque<>();

  /** Whether a reply that was taken from the slots is still being finished. */
  private boolean finishing;

  /** Takes the next reply from the broker, which the reply that is being finished waits for. */
  private @Nullable CompletableFuture<ByteBuf> secondReply;

  private boolean draining;
  private boolean seenOff;
  private boolean closed;

  /** When a request last came, or a reply was last handed to the socket. */
  private long lastActive = System.nanoTime();

  ClientConnection(
      Channel client,
      Channel broker,
      SaslTracker login,
      RequestRouter routes,
      Supplier<CompletableFuture<?>> portsOpen,
      ConnectionCloser closer) {
    this.client = client;
    this.broker = broker;
    this.login = login;
    this.routes = routes;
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
            new FrameDecoder(limits.maxRequestBytes(), login::check), new Side(this::onRequest));
    broker
        .pipeline()
        .addLast(
            new FrameDecoder(Integer.MAX_VALUE - Integer.BYTES, start -> {}),
            new Side(this::onReply));
    Future<?> watch =
        client.eventLoop().scheduleWithFixedDelay(() -> watch(limits.idleTimeout()), 1, 1, SECONDS);
    client
        .closeFuture()
        .addListener(
            first -> {
              watch.cancel(false);
              broker.closeFuture().addListener(both -> ended.complete(true));
            });
    advance();
  }

  /** Completes when both sockets are closed. */
  CompletableFuture<?> ended() {
    return ended;
  }

  /**
   * Answers what was asked so far, and then ends. The client sends the rest again elsewhere. From
   * any thread.
   */
  CompletableFuture<?> drain() {
    client
        .eventLoop()
        .execute(
            () -> {
              draining = true;
              advance();
            });
    return ended;
  }

  @Override
  public boolean isFree() {
    return !closed && slots.isEmpty() && broker.isActive();
  }

  @Override
  public CompletableFuture<ByteBuf> askAgain(RequestHead head, RequestPlan.Forward exchange) {
    CompletableFuture<ByteBuf> reply = new CompletableFuture<>();
    secondReply = reply;
    awaitingBroker.add(new Slot(head, exchange.step()));
    broker.writeAndFlush(exchange.request(), broker.voidPromise());
    broker.config().setAutoRead(true);
    return reply.thenCompose(exchange.step()::apply);
  }

  private void onRequest(ByteBuf frame) {
    lastActive = System.nanoTime();
    if (login.expectsBareToken()) {
      RequestPlan.Forward token = login.bareToken(frame);
      expect(new Slot(null, token.step()));
      broker.write(token.request(), broker.voidPromise());
      return;
    }
    RequestHead head = RequestHead.of(frame);
    boolean expectsReply = FramePeek.expectsReply(head, frame);
    // Nobody would send a Produce with acks=0 again.
    if (draining && expectsReply) {
      return;
    }
    RequestPlan exchange = login.plan(head, frame).orElseGet(() -> routes.plan(head, frame, this));
    if (exchange instanceof RequestPlan.Forward forward) {
      if (expectsReply) {
        expect(new Slot(head, forward.step()));
      }
      broker.write(forward.request(), broker.voidPromise());
    } else if (exchange instanceof RequestPlan.Answer answer) {
      Slot slot = new Slot(head, ReplyStep.UNCHANGED);
      slot.reply = answer.reply();
      slots.add(slot);
    }
  }

  private void expect(Slot slot) {
    slots.add(slot);
    awaitingBroker.add(slot);
  }

  private void onReply(ByteBuf frame) {
    Slot slot = awaitingBroker.poll();
    if (slot == null
        || (slot.head != null && slot.head.correlationId() != ReplyCodec.correlationId(frame))) {
      throw new MalformedFrameException("the broker sent a reply that was not asked for");
    }
    CompletableFuture<ByteBuf> awaited = secondReply;
    secondReply = null;
    if (awaited == null) {
      slot.reply = frame.retain();
    } else {
      awaited.complete(frame);
    }
  }

  /** Called after every event: sends what is ready, then decides who may be read from. */
  private void advance() {
    try {
      while (!closed && !finishing && client.isWritable() && nextHasArrived()) {
        finish(slots.remove());
      }
    } catch (RuntimeException e) {
      fail(e);
    }
    client.flush();
    broker.flush();

    // A broker's last words, such as a refused login, still reach the client.
    if (!client.isActive()
        || (!broker.isActive() && (secondReply != null || (!finishing && !nextHasArrived())))) {
      close();
    }
    if (draining && !closed && slots.isEmpty() && !finishing) {
      seeOff();
    }
    if (!closed) {
      client.config().setAutoRead(broker.isWritable() && slots.size() < MAX_IN_FLIGHT);
      broker
          .config()
          .setAutoRead(secondReply != null || (client.isWritable() && !nextHasArrived()));
    }
  }

  private boolean nextHasArrived() {
    return !slots.isEmpty() && slots.element().reply != null;
  }

  private void finish(Slot slot) {
    ByteBuf reply = requireNonNull(slot.reply);
    CompletableFuture<ByteBuf> finished;
    try {
      finished =
          slot.step.apply(reply).thenCompose(frame -> portsOpen.get().thenApply(open -> frame));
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
      advance();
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
    Duration stalled = stall.look(StallClock.unsent(client), System.nanoTime());
    if (stalled.compareTo(MAX_STALL) >= 0 && routes.starvesOthers()) {
      closer.close(
          client,
          ConnectionCloser.Reason.STALLED,
          "it has stopped reading a cold reply, and other replays wait for that memory");
    } else if (quiet.compareTo(idleTimeout) >= 0
        && (!client.isWritable() || (slots.isEmpty() && !finishing))) {
      closer.close(client, ConnectionCloser.Reason.IDLE, "it is idle");
    }
  }

  /**
   * Closing over unread requests would reset the socket, and the client could lose its last
   * replies.
   */
  private void seeOff() {
    if (!seenOff) {
      seenOff = true;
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
    slots.forEach(slot -> ReferenceCountUtil.release(slot.reply));
    slots.clear();
    awaitingBroker.clear();
    routes.close();
    for (Channel channel : List.of(client, broker)) {
      Future<?> limit =
          channel.eventLoop().schedule(() -> channel.close(), LINGER_SECONDS, SECONDS);
      channel.closeFuture().addListener(done -> limit.cancel(false));
      channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
    }
  }

  private final class Side extends SimpleChannelInboundHandler<ByteBuf> {
    private final Consumer<ByteBuf> onFrame;

    Side(Consumer<ByteBuf> onFrame) {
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
      advance();
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
      if (context.channel().isWritable()) {
        // Later, since this can fire in the middle of a flush.
        context.executor().execute(ClientConnection.this::advance);
      }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
      advance();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
      fail(failure);
    }
  }
}
