package dev.thaw.integration.support;

import dev.thaw.testkit.KafkaSocket;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BiFunction;
import org.apache.kafka.common.message.ResponseHeaderData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.requests.RequestUtils;

/** A port in front of the real broker, where a test decides on each reply. */
public abstract class BrokerFront implements AutoCloseable {
  private final ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();

  private final Queue<Socket> clients = new ConcurrentLinkedQueue<>();

  public BrokerFront(int realPort) throws IOException {
    threads.submit(
        () -> {
          while (true) {
            Socket client = server.accept();
            clients.add(client);
            threads.submit(() -> serve(client, realPort));
          }
        });
  }

  /** Both frames are without their size. */
  protected abstract ByteBuffer answer(byte[] request, KafkaSocket broker) throws IOException;

  /** The broker's reply, with the body that {@code edit} makes of its body and version. */
  static ByteBuffer edited(
      byte[] request, KafkaSocket broker, BiFunction<ByteBufferAccessor, Short, ApiMessage> edit)
      throws IOException {
    broker.sendFrame(request);
    short version = ByteBuffer.wrap(request).getShort(2);
    ByteBufferAccessor frame = new ByteBufferAccessor(ByteBuffer.wrap(broker.receiveFrame()));
    short headerVersion =
        ApiKeys.forId(ByteBuffer.wrap(request).getShort(0)).responseHeaderVersion(version);
    return RequestUtils.serialize(
        new ResponseHeaderData(frame, headerVersion),
        headerVersion,
        edit.apply(frame, version),
        version);
  }

  public int port() {
    return server.getLocalPort();
  }

  @Override
  public void close() throws IOException {
    server.close();
    threads.shutdownNow();
    for (Socket client : clients) {
      client.close();
    }
  }

  private Void serve(Socket client, int realPort) throws IOException {
    try (client;
        KafkaSocket broker = new KafkaSocket(realPort)) {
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
