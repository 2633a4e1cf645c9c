package dev.thaw.proxy.relay;

import dev.thaw.protocol.HostPort;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Binds listening sockets. */
public final class PortBinder {
  private PortBinder() {}

  /** Fails with a message that names the address. */
  public static CompletableFuture<Channel> bind(
      EventLoopGroup loops, InetSocketAddress address, Consumer<Channel> onAccept) {
    CompletableFuture<Channel> bound = new CompletableFuture<>();
    ChannelFuture bind =
        new ServerBootstrap()
            .group(loops)
            .channel(NioServerSocketChannel.class)
            .childHandler(
                new ChannelInitializer<>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    onAccept.accept(channel);
                  }
                })
            .bind(address);
    bind.addListener(
        done -> {
          if (done.isSuccess()) {
            bound.complete(bind.channel());
          } else {
            bound.completeExceptionally(
                new IllegalStateException(
                    "cannot listen on " + new HostPort(address.getHostString(), address.getPort()),
                    done.cause()));
          }
        });
    return bound;
  }
}
