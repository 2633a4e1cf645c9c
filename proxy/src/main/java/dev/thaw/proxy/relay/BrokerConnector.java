package dev.thaw.proxy.relay;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.thaw.protocol.HostPort;
import dev.thaw.proxy.tls.BrokerTls;
import dev.thaw.storage.threads.DaemonThreads;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.ssl.SslHandler;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Function;

/** Opens connections to brokers. */
final class BrokerConnector implements AutoCloseable {
  private static final int CONNECT_TIMEOUT_MS = 5000;
  private static final int RESOLVERS = 4;

  /**
   * The JDK's resolver blocks, and so does reading a key store, so they stay off the event loops.
   */
  private final ExecutorService resolvers =
      new ThreadPoolExecutor(
          RESOLVERS,
          RESOLVERS,
          0,
          SECONDS,
          new LinkedBlockingQueue<>(16_384),
          new DaemonThreads("thaw-resolve"));

  private final Optional<BrokerTls> tls;

  BrokerConnector(Optional<BrokerTls> tls) {
    this.tls = tls;
  }

  /**
   * Tries each address of each candidate in turn. The channel does not read until it is told to.
   */
  CompletableFuture<Channel> connect(EventLoop loop, List<HostPort> candidates) {
    return firstThatWorks(
        candidates,
        candidate ->
            completedFuture(candidate)
                .thenApplyAsync(BrokerConnector::resolve, resolvers)
                .thenCompose(found -> firstThatWorks(found, address -> connect(loop, address)))
                .thenCompose(
                    channel ->
                        tls.map(it -> secure(channel, it, candidate))
                            .orElse(completedFuture(channel))));
  }

  @Override
  public void close() {
    resolvers.shutdownNow();
  }

  private CompletableFuture<Channel> secure(Channel channel, BrokerTls with, HostPort broker) {
    return completedFuture(broker)
        .thenApplyAsync(with::newEngine, resolvers)
        .thenComposeAsync(engine -> handshake(channel, new SslHandler(engine)), channel.eventLoop())
        .whenComplete(
            (secured, failure) -> {
              if (failure != null) {
                channel.close();
              }
            });
  }

  private static CompletableFuture<Channel> handshake(Channel channel, SslHandler handler) {
    CompletableFuture<Channel> secured = new CompletableFuture<>();
    handler
        .handshakeFuture()
        .addListener(
            done -> {
              if (done.isSuccess()) {
                secured.complete(channel);
              } else {
                secured.completeExceptionally(done.cause());
              }
            });
    channel.pipeline().addFirst(handler);
    channel.read();
    return secured;
  }

  private static <T> CompletableFuture<Channel> firstThatWorks(
      List<T> choices, Function<T, CompletableFuture<Channel>> attempt) {
    CompletableFuture<Channel> result = attempt.apply(choices.get(0));
    for (T choice : choices.subList(1, choices.size())) {
      result = result.exceptionallyCompose(failure -> attempt.apply(choice));
    }
    return result;
  }

  private static List<InetSocketAddress> resolve(HostPort address) {
    try {
      return Arrays.stream(InetAddress.getAllByName(address.host()))
          .map(host -> new InetSocketAddress(host, address.port()))
          .toList();
    } catch (UnknownHostException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static CompletableFuture<Channel> connect(EventLoop loop, InetSocketAddress address) {
    CompletableFuture<Channel> connected = new CompletableFuture<>();
    ChannelFuture connect =
        new Bootstrap()
            .group(loop)
            .channel(NioSocketChannel.class)
            .option(ChannelOption.AUTO_READ, false)
            .option(ChannelOption.SO_KEEPALIVE, true)
            .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_TIMEOUT_MS)
            .handler(new ChannelInboundHandlerAdapter())
            .connect(address);
    connect.addListener(
        done -> {
          if (done.isSuccess()) {
            connected.complete(connect.channel());
          } else {
            connected.completeExceptionally(done.cause());
          }
        });
    return connected;
  }
}
