package dev.thaw.proxy;

import dev.thaw.testkit.Wire;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A port in front of the real broker, where a test decides on each reply. */
abstract class BrokerFront implements AutoCloseable {
  private final ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();

  BrokerFront(int realPort) throws IOException {
    threads.submit(
        () -> {
          while (true) {
            Socket client = server.accept();
            threads.submit(() -> serve(client, realPort));
          }
        });
  }

  /** Both frames are without their size. */
  abstract ByteBuffer answer(byte[] request, Wire broker) throws IOException;

  int port() {
    return server.getLocalPort();
  }

  @Override
  public void close() throws IOException {
    server.close();
    threads.shutdownNow();
  }

  private Void serve(Socket client, int realPort) throws IOException {
    try (client;
        Wire broker = new Wire(realPort)) {
      DataInputStream in = new DataInputStream(client.getInputStream());
      while (true) {
        ByteBuffer reply = answer(in.readNBytes(in.readInt()), broker);
        client
            .getOutputStream()
            .write(
                ByteBuffer.allocate(4 + reply.remaining())
                    .putInt(reply.remaining())
                    .put(reply)
                    .array());
      }
    }
  }
}
