package dev.thaw.testkit;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.utils.Utils;

/**
 * A TCP relay on loopback. With several targets it is a load balancer that passes over dead ones.
 * It can also hold its traffic up, or drop it.
 */
public final class TcpRelay implements AutoCloseable {
  private final ServerSocket listener;
  private final List<Integer> targets;
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private final AtomicInteger turn = new AtomicInteger();
  private final AtomicInteger hindered = new AtomicInteger();
  private volatile CompletableFuture<Boolean> flowing = CompletableFuture.completedFuture(true);
  private volatile boolean cut;

  public TcpRelay(int port, List<Integer> targets) throws IOException {
    this.listener = new ServerSocket(port, 200, InetAddress.getLoopbackAddress());
    this.targets = targets;
    inBackground(this::accept);
  }

  public String address() {
    return "127.0.0.1:" + listener.getLocalPort();
  }

  /** Keeps the connections open, but lets no bytes through. */
  public void stall() {
    flowing = new CompletableFuture<>();
  }

  /** Closes every connection, and each new one. */
  public void cut() {
    cut = true;
    sockets.forEach(this::hangUp);
  }

  /** Counts the connections that were refused or held up since the relay was last healed. */
  public int hindered() {
    return hindered.get();
  }

  public void heal() {
    cut = false;
    flowing.complete(true);
    hindered.set(0);
  }

  @Override
  public void close() throws IOException {
    listener.close();
    cut();
    flowing.complete(true);
  }

  private void accept() {
    while (!listener.isClosed()) {
      try {
        connect(listener.accept());
      } catch (IOException closed) {
        return;
      }
    }
  }

  private void connect(Socket client) {
    sockets.add(client);
    int first = turn.getAndIncrement();
    for (int i = 0; i < targets.size() && !cut; i++) {
      try {
        Socket server =
            new Socket(InetAddress.getLoopbackAddress(), targets.get((first + i) % targets.size()));
        sockets.add(server);
        inBackground(() -> pump(client, server));
        inBackground(() -> pump(server, client));
        return;
      } catch (IOException dead) {
        // The next target may be alive.
      }
    }
    hindered.incrementAndGet();
    hangUp(client);
  }

  private void pump(Socket from, Socket to) {
    byte[] bytes = new byte[64 << 10];
    try {
      to.setTcpNoDelay(true);
      for (int count; (count = from.getInputStream().read(bytes)) >= 0; ) {
        if (!flowing.isDone()) {
          hindered.incrementAndGet();
          flowing.join();
        }
        to.getOutputStream().write(bytes, 0, count);
      }
    } catch (IOException hungUp) {
      // The sockets are closed below, which tells the other side.
    } finally {
      hangUp(from);
      hangUp(to);
    }
  }

  private void hangUp(Socket socket) {
    sockets.remove(socket);
    Utils.closeQuietly(socket, "a relayed socket");
  }

  private static void inBackground(Runnable task) {
    Thread thread = new Thread(task, "switchboard");
    thread.setDaemon(true);
    thread.start();
  }
}
