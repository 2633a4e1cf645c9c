package dev.thaw.proxy.relay;

import dev.thaw.proxy.tls.ServerTls;
import dev.thaw.storage.failure.ErrorCauses;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.ssl.NotSslRecordException;
import io.netty.handler.ssl.SniCompletionEvent;
import io.netty.handler.ssl.SniHandler;
import io.netty.handler.ssl.SslHandshakeCompletionEvent;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import javax.net.ssl.SSLException;

/**
 * Runs a new client's TLS handshake, and holds back the requests that follow it until the handler
 * is removed.
 */
final class TlsHandshakeHandler extends ChannelInboundHandlerAdapter {
  private static final int MAX_HELLO_BYTES = 64 << 10;

  private final ConnectionCloser closer;
  private final Consumer<String> onDone;
  private final List<Object> early = new ArrayList<>();
  private String serverName = "";

  private TlsHandshakeHandler(ConnectionCloser closer, Consumer<String> onDone) {
    this.closer = closer;
    this.onDone = onDone;
  }

  /**
   * {@code onDone} gets the name that the client asked for, or an empty one. Reading then pauses.
   */
  static void begin(
      Channel client, ServerTls tls, ConnectionCloser closer, Consumer<String> onDone) {
    // The login timeout covers the handshake.
    client
        .pipeline()
        .addLast(
            new SniHandler(name -> tls.context(), MAX_HELLO_BYTES, 0),
            new TlsHandshakeHandler(closer, onDone));
  }

  static void end(Channel client) {
    TlsHandshakeHandler handler = client.pipeline().get(TlsHandshakeHandler.class);
    if (handler != null) {
      client.pipeline().remove(handler);
    }
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof SniCompletionEvent asked && asked.hostname() != null) {
      serverName = asked.hostname();
    } else if (event instanceof SslHandshakeCompletionEvent handshake && handshake.isSuccess()) {
      context.channel().config().setAutoRead(false);
      onDone.accept(serverName);
    }
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object bytes) {
    early.add(bytes);
  }

  @Override
  public void handlerRemoved(ChannelHandlerContext context) {
    early.forEach(context::fireChannelRead);
    early.clear();
    context.fireChannelReadComplete();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
    if (ErrorCauses.isA(NotSslRecordException.class, failure)) {
      // The exception's message is left out, since it quotes the client's bytes.
      closer.note(
          context.channel(),
          ConnectionCloser.Reason.TLS,
          "it does not use TLS, and this port needs it");
    } else if (ErrorCauses.isA(SSLException.class, failure)) {
      closer.note(
          context.channel(),
          ConnectionCloser.Reason.TLS,
          "its TLS handshake failed: " + ErrorCauses.describe(failure));
    }
    context.close();
  }
}
