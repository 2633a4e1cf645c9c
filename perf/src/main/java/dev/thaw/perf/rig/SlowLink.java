package dev.thaw.perf.rig;

import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * A relay on loopback that stands for a network. It counts requests and the bytes of answers, and
 * can delay each request and limit the rate of answers. The server sees its clients at 127.0.0.2,
 * which Thaw takes for another host.
 */
public final class SlowLink implements AutoCloseable {
  private static final byte[] ELSEWHERE = {127, 0, 0, 2};

  /** An idle link saves up this much time, which makes up for sleeps that last too long. */
  private static final long BURST_NANOS = 2_000_000;

  private final List<ServerSocket> listeners = new ArrayList<>();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final AtomicLong requests = new AtomicLong();
  private final AtomicLong bytes = new AtomicLong();
  private final AtomicLong freeAt = new AtomicLong(System.nanoTime());
  private volatile Duration delay = Duration.ZERO;
  private volatile double nanosPerByte;

  private interface Gate {
    void pass(int bytes) throws InterruptedException;
  }

  public SlowLink(int serverPort) throws IOException {
    this(Map.of(0, serverPort));
  }

  /** Relays each of its own ports to a server's. They all share one rate. */
  public SlowLink(Map<Integer, Integer> ports) throws IOException {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    for (Map.Entry<Integer, Integer> port : new TreeMap<>(ports).entrySet()) {
      ServerSocket listener = new ServerSocket(port.getKey(), 200, loopback);
      listeners.add(listener);
      threads.submit(
          () -> {
            while (true) {
              Socket client = listener.accept();
              try {
                connect(
                    client,
                    new Socket(loopback, port.getValue(), InetAddress.getByAddress(ELSEWHERE), 0));
              } catch (ConnectException restarting) {
                client.close();
              }
            }
          });
    }
  }

  /** That of its lowest port. */
  public String address() {
    return "127.0.0.1:" + listeners.get(0).getLocalPort();
  }

  public void delay(Duration each) {
    delay = each;
  }

  /** Zero lifts the limit. */
  public void limit(int megabitsPerSecond) {
    nanosPerByte = megabitsPerSecond == 0 ? 0 : 8000.0 / megabitsPerSecond;
  }

  public long requests() {
    return requests.get();
  }

  public long bytes() {
    return bytes.get();
  }

  @Override
  public void close() throws IOException {
    for (ServerSocket listener : listeners) {
      listener.close();
    }
    threads.shutdownNow();
  }

  /** A request begins with the first bytes that a client sends after it has been answered. */
  private void connect(Socket client, Socket server) {
    AtomicBoolean answered = new AtomicBoolean(true);
    threads.submit(
        () ->
            pump(
                server,
                client,
                count -> {
                  answered.set(true);
                  carry(count);
                }));
    threads.submit(
        () ->
            pump(
                client,
                server,
                count -> {
                  if (answered.getAndSet(false)) {
                    requests.incrementAndGet();
                    Thread.sleep(delay.toMillis());
                  }
                }));
  }

  private void carry(int count) {
    bytes.addAndGet(count);
    long earliest = System.nanoTime() - BURST_NANOS;
    long done =
        freeAt.updateAndGet(free -> Math.max(free, earliest) + (long) (count * nanosPerByte));
    LockSupport.parkNanos(done - System.nanoTime());
  }

  private static boolean pump(Socket from, Socket to, Gate gate)
      throws IOException, InterruptedException {
    byte[] bytes = new byte[128 << 10];
    try (from;
        to) {
      to.setTcpNoDelay(true);
      InputStream in = from.getInputStream();
      for (int count = in.read(bytes); count >= 0; count = in.read(bytes)) {
        gate.pass(count);
        to.getOutputStream().write(bytes, 0, count);
      }
    }
    return true;
  }
}
