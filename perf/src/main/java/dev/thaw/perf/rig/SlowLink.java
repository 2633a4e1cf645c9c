package dev.thaw.perf.rig;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/** A relay on loopback before an HTTP/1.1 server. It counts requests, and can delay each. */
public final class SlowLink implements AutoCloseable {
  private final ServerSocket listener = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final AtomicLong requests = new AtomicLong();
  private volatile Duration delay = Duration.ZERO;

  private interface Gate {
    void pass() throws InterruptedException;
  }

  public SlowLink(int serverPort) throws IOException {
    threads.submit(
        () -> {
          while (true) {
            connect(listener.accept(), new Socket(InetAddress.getLoopbackAddress(), serverPort));
          }
        });
  }

  public String address() {
    return "127.0.0.1:" + listener.getLocalPort();
  }

  public void delay(Duration each) {
    delay = each;
  }

  public long requests() {
    return requests.get();
  }

  @Override
  public void close() throws IOException {
    listener.close();
    threads.shutdownNow();
  }

  /** A request begins with the first bytes that a client sends after it has been answered. */
  private void connect(Socket client, Socket server) {
    AtomicBoolean answered = new AtomicBoolean(true);
    threads.submit(() -> pump(server, client, () -> answered.set(true)));
    threads.submit(
        () ->
            pump(
                client,
                server,
                () -> {
                  if (answered.getAndSet(false)) {
                    requests.incrementAndGet();
                    Thread.sleep(delay.toMillis());
                  }
                }));
  }

  private static boolean pump(Socket from, Socket to, Gate gate)
      throws IOException, InterruptedException {
    byte[] bytes = new byte[128 << 10];
    try (from;
        to) {
      to.setTcpNoDelay(true);
      InputStream in = from.getInputStream();
      for (int count = in.read(bytes); count >= 0; count = in.read(bytes)) {
        gate.pass();
        to.getOutputStream().write(bytes, 0, count);
      }
    }
    return true;
  }
}
