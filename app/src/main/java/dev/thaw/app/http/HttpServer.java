package dev.thaw.app.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.thaw.proxy.relay.PortBinder;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioIoHandler;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpServerExpectContinueHandler;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The HTTP port. It has one event loop of its own, so that a scrape delays no fetch. A connection
 * carries one request. The number of connections is limited, and so is the time to send a request
 * and to read a reply.
 */
public final class HttpServer implements AutoCloseable {
  public static final String CATALOG_PATH = "/iceberg";

  private static final int MAX_CONNECTIONS = 1024;
  private static final Duration MAX_TRANSFER_TIME = Duration.ofSeconds(30);

  private final EventLoopGroup loop =
      new MultiThreadIoEventLoopGroup(
          1, new DefaultThreadFactory("thaw-http"), NioIoHandler.newFactory());
  private final Semaphore connections = new Semaphore(MAX_CONNECTIONS);
  private final Function<HttpCall, CompletableFuture<HttpReply>> routes;

  /** {@code routes} must not block. */
  public HttpServer(Function<HttpCall, CompletableFuture<HttpReply>> routes) {
    this.routes = routes;
  }

  public CompletableFuture<Channel> open(HttpSettings settings) {
    return PortBinder.bind(
        loop,
        new InetSocketAddress(settings.listen().host(), settings.listen().port()),
        channel -> {
          if (!connections.tryAcquire()) {
            channel.close();
            return;
          }
          channel.closeFuture().addListener(closed -> connections.release());
          settings
              .tls()
              .ifPresent(
                  tls -> channel.pipeline().addLast(tls.context().newHandler(channel.alloc())));
          channel
              .pipeline()
              .addLast(
                  new HttpServerCodec(),
                  new HttpServerExpectContinueHandler(),
                  new RequestHandler(channel));
        });
  }

  @Override
  public void close() {
    loop.shutdownGracefully(0, 5, SECONDS).syncUninterruptibly();
  }

  /** Handles one request. No route uses a body, so it is read and dropped. */
  private final class RequestHandler extends SimpleChannelInboundHandler<HttpObject> {
    private final Channel channel;
    private final Future<?> deadline;
    private @Nullable HttpCall call;
    private boolean answering;

    RequestHandler(Channel channel) {
      this.channel = channel;
      this.deadline = closeInTime();
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, HttpObject part) {
      if (answering) {
        return;
      }
      if (part.decoderResult().isFailure()) {
        reply(
            completedFuture(
                HttpReply.text(HttpResponseStatus.BAD_REQUEST, "This port speaks HTTP.\n")));
      } else if (part instanceof HttpRequest request) {
        call =
            new HttpCall(
                request.method(), new QueryStringDecoder(request.uri()), request.headers());
      } else if (part instanceof LastHttpContent && call != null) {
        reply(routes.apply(call));
      }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
      context.close();
    }

    private Future<?> closeInTime() {
      Future<?> closing =
          channel
              .eventLoop()
              .schedule(() -> channel.close(), MAX_TRANSFER_TIME.toMillis(), MILLISECONDS);
      channel.closeFuture().addListener(closed -> closing.cancel(false));
      return closing;
    }

    private void reply(CompletableFuture<HttpReply> answer) {
      answering = true;
      deadline.cancel(false);
      channel.closeFuture().addListener(closed -> answer.cancel(false));
      answer.whenComplete(
          (reply, failure) -> {
            if (failure != null) {
              channel.close();
              return;
            }
            FullHttpResponse response =
                new DefaultFullHttpResponse(
                    HttpVersion.HTTP_1_1,
                    reply.status(),
                    Unpooled.wrappedBuffer(reply.body().getBytes(UTF_8)));
            reply.headers().forEach(response.headers()::set);
            HttpUtil.setContentLength(response, response.content().readableBytes());
            HttpUtil.setKeepAlive(response, false);
            closeInTime();
            channel.writeAndFlush(response).addListener(ChannelFutureListener.CLOSE);
          });
    }
  }
}
